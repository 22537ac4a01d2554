package rules

import (
	"iter"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// objection is why one version of Java exits on an option.
type objection struct {
	// name is all of the option that a message may show.
	name string
	// properForm is set if the option is miswritten, and lock if it is locked. With neither, the Java does not know it.
	properForm zookeeper.Form
	lock       string
}

// refusedOption is one that every Java exits on, of those that the image may have.
type refusedOption struct {
	zookeeper.Option
	objection
	// javas are those that have this very objection.
	javas     []int
	isCertain bool
}

// These options of the launcher are in only some versions of Java, like many -XX ones.
var launcherOptions = []struct {
	prefix string
	// fromJava is 0 if no Java after 8 has the option.
	fromJava int
}{
	{"-d64", 0}, {"-Xincgc", 0}, {"-Xbootclasspath/p", 0}, {"--enable-native-access", 17},
}

// objectionTo returns the zero value if a Java takes the option, given the locks that those before it have opened.
func objectionTo(option zookeeper.Option, unlocked map[string]bool, java int) objection {
	xx, isXX := option.XX()
	if !isXX {
		for _, known := range launcherOptions {
			if strings.HasPrefix(option.Text, known.prefix) && (known.fromJava == 0 || java < known.fromJava) {
				return objection{name: known.prefix}
			}
		}
		return objection{}
	}
	support := xx.On(java)
	if support.Form == zookeeper.Absent {
		return objection{name: xx.Name}
	}
	if !xx.IsWrittenAs(support.Form) {
		return objection{name: xx.Name, properForm: support.Form}
	}
	if support.Lock != "" && !unlocked[support.Lock] {
		return objection{name: xx.Name, lock: support.Lock}
	}
	return objection{}
}

func (o objection) isUnknownOption() bool { return o.properForm == "" && o.lock == "" }

func refusedOptions(c *cluster.Cluster) iter.Seq[refusedOption] {
	return func(yield func(refusedOption) bool) {
		jvm, javas, unlocked := c.Member().JVM, c.Image.Javas(), map[string]bool{}
		isWhole, skipsUnknown := jvm.IsWhole(), jvm.IsOn("IgnoreUnrecognizedVMOptions")
		for _, option := range jvm {
			for _, lock := range zookeeper.Locks {
				unlocked[lock] = unlocked[lock] || option.Opaque || option.Unlocks(lock)
			}
			if _, isHeapSize := option.HeapSize(); isHeapSize || option.IsImages() || option.Opaque || option.Unclosed {
				continue
			}
			refused, isRefused := refusalOf(option, unlocked, javas, skipsUnknown)
			if refused.properForm != "" {
				// The form of an option is the same in every Java that has it.
				refused.isCertain = len(refused.javas) == len(javas)
			} else {
				// What cannot be seen may tell the JVM to skip unknown options.
				refused.isCertain = c.Image.Release != nil && (isWhole || refused.lock != "")
			}
			if isRefused && !yield(refused) {
				return
			}
		}
	}
}

func refusalOf(option zookeeper.Option, unlocked map[string]bool, javas []int, skipsUnknown bool) (refusedOption, bool) {
	refused := refusedOption{Option: option, objection: objectionTo(option, unlocked, javas[0])}
	for _, java := range javas {
		switch own := objectionTo(option, unlocked, java); {
		case own.name == "", own.isUnknownOption() && skipsUnknown:
			return refusedOption{}, false
		case own == refused.objection:
			refused.javas = append(refused.javas, java)
		}
	}
	return refused, true
}

func (r refusedOption) report(found *validation.Collector) {
	at := variableField(r.Index)
	switch {
	case r.properForm != "":
		found.Add(at, "the JVM would refuse this form of %s and exit", r.name).
			Fix("write %s", describeForm(zookeeper.XX{Name: r.name}, r.properForm)).DependsOn(r.Text)
	case r.lock != "":
		found.Add(at, "in %s, %s is %s, so the JVM would exit", describeJavas(r.javas), r.name, strings.ToLower(r.lock)).
			Fix("write -XX:+Unlock%sVMOptions before it", r.lock).DependsOn(r.name)
	default:
		found.Add(at, "there is no %s in %s, so the JVM would exit", r.name, describeJavas(r.javas)).
			Fix("remove it").DependsOn(r.name)
	}
}

func describeForm(xx zookeeper.XX, form zookeeper.Form) phrase.Phrase {
	switch {
	case form == zookeeper.Switch:
		return phrase.Of("-XX:+%s", xx.Name)
	case form == zookeeper.Whole:
		return phrase.Of("-XX:%s= with a whole number, and at most k, m or g after it", xx.Name)
	case xx.IsPercentage():
		return phrase.Of("-XX:%s= with a bare number up to 100, such as 75.0", xx.Name)
	case form == zookeeper.Decimal:
		return phrase.Of("-XX:%s= with a number", xx.Name)
	default:
		return phrase.Of("-XX:%s= with its value", xx.Name)
	}
}

func describeJavas(javas []int) phrase.Phrase {
	numbers := make([]string, len(javas))
	for i, java := range javas {
		numbers[i] = strconv.Itoa(java)
	}
	return phrase.Of("Java %s", strings.Join(numbers, " or "))
}

// checkUnlistedOptions reports -XX names that no Java in the table has. An unknown image may have a newer Java, or
// another vendor's, so there it reports only what looks like a typo.
func checkUnlistedOptions(c *cluster.Cluster, found *validation.Collector) {
	jvm, searches := c.Member().JVM, 0
	if jvm.IsOn("IgnoreUnrecognizedVMOptions") {
		return
	}
	for _, option := range jvm {
		xx, isXX := option.XX()
		if !isXX || option.IsImages() || option.Unclosed || xx.IsListed() {
			continue
		}
		meant := zookeeper.XX{}
		if searches++; searches <= maxPerRule {
			meant.Name = xx.NearMiss()
		}
		switch at := variableField(option.Index); {
		case meant.Name != "" && c.Image.Every(func(r *images.Release) bool { return meant.On(r.Java).Exists() }):
			found.Add(at, "the JVM exits on an option that it does not know, and %s looks like a typo", quote(xx.Name)).
				Fix("write %s", meant.Name).DependsOn(xx.Name)
		case c.Image.Release != nil:
			found.Add(at, "%s is not among the options of %s, so the JVM would exit", quote(xx.Name),
				describeJavas(c.Image.Javas())).
				Fix("remove it").DependsOn(xx.Name)
		}
	}
}

func checkShenandoah(c *cluster.Cluster, found *validation.Collector) {
	jvm := c.Member().JVM
	if jvm.IsOn("UseShenandoahGC") && c.Image.Every(func(r *images.Release) bool { return r.HasOraclesJava }) {
		option, _ := jvm.Last("-XX:+UseShenandoahGC")
		found.Add(variableField(option.Index), "this image has Oracle's Java, which lacks Shenandoah, so the JVM would exit").
			Fix("remove it").DependsOn("UseShenandoahGC")
	}
}
