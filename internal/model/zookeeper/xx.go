package zookeeper

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// XX is an -XX option, taken apart.
type XX struct {
	// Sign is '+' or '-' for a switch, and else 0.
	Sign     byte
	Name     string
	Value    string
	HasValue bool
}

// XX takes the option apart, if it is an -XX one.
func (o Option) XX() (xx XX, ok bool) {
	rest, ok := strings.CutPrefix(o.Text, "-XX:")
	if !ok || o.Opaque {
		return XX{}, false
	}
	if strings.HasPrefix(rest, "+") || strings.HasPrefix(rest, "-") {
		xx.Sign, rest = rest[0], rest[1:]
	}
	xx.Name = rest
	// Some options allow a colon before a text value. The colon stays in the value, so the value is not read as a number.
	if end := strings.IndexAny(rest, "=:"); end >= 0 {
		xx.Name, xx.Value, xx.HasValue = rest[:end], strings.TrimPrefix(rest[end:], "="), true
	}
	return xx, true
}

// Collectors lists the switches of which only one may be on.
var Collectors = strings.Fields(`UseSerialGC UseParallelGC UseG1GC UseZGC UseShenandoahGC UseConcMarkSweepGC UseEpsilonGC`)

// xxTable is made by asking real JVMs. Its opening comment explains it.
//
//go:embed xx.txt
var xxTable string

// Support describes how one version of Java accepts an -XX option.
type Support struct {
	Form Form
	// Lock is one of Locks, for an option that must be unlocked first.
	Lock string
}

// Locks are the kinds of option that the JVM accepts only after an option that unlocks them.
var Locks = []string{"Experimental", "Diagnostic"}

// Unlocks reports whether the option opens a lock for those after it.
func (o Option) Unlocks(lock string) bool { return o.Text == "-XX:+Unlock"+lock+"VMOptions" }

// Form is how an option is written.
type Form string

// The forms, as the table spells them. The table also has "any", which accepts every spelling.
const (
	// Unlisted is for a name that none of the table's Javas has.
	Unlisted Form = ""
	// Absent is for an option of another version of Java.
	Absent  Form = "-"
	Switch  Form = "switch"
	Whole   Form = "whole"
	Decimal Form = "decimal"
	Text    Form = "text"
)

type xxOptions struct {
	javas []int
	// names is in order, and support has an entry for each Java.
	names   []string
	support map[string][]Support
}

var knownXX = sync.OnceValue(func() (table xxOptions) {
	table.support = map[string][]Support{}
	for line := range strings.Lines(xxTable) {
		columns := strings.Fields(line)
		switch name := columns[0]; name {
		case "#":
		case "Java":
			for _, column := range columns[1:] {
				java, _ := strconv.Atoi(column)
				table.javas = append(table.javas, java)
			}
		default:
			table.names = append(table.names, name)
			for _, column := range columns[1:] {
				form, lock, _ := strings.Cut(column, ",")
				table.support[name] = append(table.support[name], Support{Form(form), lock})
			}
		}
	}
	return table
})

// On returns how a Java version accepts the option. The version must be in a known image.
func (xx XX) On(java int) Support {
	table := knownXX()
	if all, isListed := table.support[xx.Name]; isListed {
		return all[slices.Index(table.javas, java)]
	}
	return Support{}
}

// IsListed reports whether any Java of the table has the option, or had it.
func (xx XX) IsListed() bool { return knownXX().support[xx.Name] != nil }

// Exists reports whether the Java knows the option.
func (s Support) Exists() bool { return s.Form != Unlisted && s.Form != Absent }

var wholeNumber = regexp.MustCompile(`^(?i)-?(\d+|0x[\da-f]+)[kmgt]?$`)

// IsPercentage reports whether the option takes a share of the memory.
func (xx XX) IsPercentage() bool { return strings.HasSuffix(xx.Name, "RAMPercentage") }

// IsWrittenAs reports whether the JVM can read the option, if it has this form.
func (xx XX) IsWrittenAs(form Form) bool {
	takesValue := xx.Sign == 0 && xx.HasValue
	switch form {
	case Switch:
		return xx.Sign != 0 && !xx.HasValue
	case Whole:
		return takesValue && wholeNumber.MatchString(xx.Value)
	case Decimal:
		number, err := strconv.ParseFloat(xx.Value, 64)
		if xx.IsPercentage() {
			return takesValue && err == nil && number >= 0 && number <= 100
		}
		return takesValue && (err == nil || wholeNumber.MatchString(xx.Value))
	case Text:
		return takesValue
	default:
		return true
	}
}

// NearMiss returns the option that an unlisted one is a typo away from, or "". It compares with every name, which is slow.
func (xx XX) NearMiss() string {
	nearest, fewest, name := "", 1+min(2, len(xx.Name)/7), strings.ToLower(xx.Name)
	for _, known := range knownXX().names {
		if max(len(known)-len(name), len(name)-len(known)) >= fewest {
			continue
		}
		if typos := levenshtein.ComputeDistance(name, strings.ToLower(known)); typos < fewest {
			nearest, fewest = known, typos
		}
	}
	return nearest
}
