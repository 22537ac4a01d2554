package rules

import (
	"math"
	"strconv"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// numericSetting is a field of spec.config, with how ZooKeeper reads it.
type numericSetting struct {
	name  string
	value int
	reading
}

type reading int

const (
	// strictInt is parsed by QuorumPeerConfig, which exits on what does not fit a Java int.
	strictInt reading = iota
	// lenientInt is a system property, which falls back to ZooKeeper's default.
	lenientInt
	long
)

func numericSettings(c *v1beta1.ZookeeperConfig) [14]numericSetting {
	return [...]numericSetting{
		{"tickTime", c.TickTime, strictInt},
		{"initLimit", c.InitLimit, strictInt},
		{"syncLimit", c.SyncLimit, strictInt},
		{"minSessionTimeout", c.MinSessionTimeout, strictInt},
		{"maxSessionTimeout", c.MaxSessionTimeout, strictInt},
		{"maxClientCnxns", c.MaxClientCnxns, strictInt},
		{"autoPurgeSnapRetainCount", c.AutoPurgeSnapRetainCount, strictInt},
		{"autoPurgePurgeInterval", c.AutoPurgePurgeInterval, strictInt},
		{"globalOutstandingLimit", c.GlobalOutstandingLimit, lenientInt},
		{"snapCount", c.SnapCount, lenientInt},
		{"commitLogCount", c.CommitLogCount, lenientInt},
		{"maxCnxns", c.MaxCnxns, lenientInt},
		{"preAllocSize", c.PreAllocSize, long},
		{"snapSizeLimitInKb", c.SnapSizeLimitInKb, long},
	}
}

func fitsJavaInt(value int) bool { return value >= math.MinInt32 && value <= math.MaxInt32 }

// Session timeouts default to these many ticks, in the operator and, for -1, in ZooKeeper.
const minSessionTicks, maxSessionTicks = 2, 20

// sessionBounds returns the timeouts as ZooKeeper applies them.
func sessionBounds(config *v1beta1.ZookeeperConfig) (shortest, longest int) {
	shortest, longest = config.MinSessionTimeout, config.MaxSessionTimeout
	if shortest == -1 {
		shortest = minSessionTicks * config.TickTime
	}
	if longest == -1 {
		longest = maxSessionTicks * config.TickTime
	}
	return shortest, longest
}

// In so few milliseconds no follower joins its leader, not even over loopback.
const unworkableInitMillis = 10

var configRange = &validation.Rule{
	ID: "config-range", Severity: validation.Deny,
	Consequence: "ZooKeeper exits on a number that does not fit a Java int, and forms no quorum when a tick or a limit " +
		"is negative, or their product overflows or is a few milliseconds.",
	Remedy:  "Keep tickTime, initLimit and syncLimit positive, and every number and timeout below 2,147,483,648.",
	Example: `spec: {config: {initLimit: -1}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		config := &c.Spec.Conf
		tick, badTick := config.TickTime, !problemOfTick(config).IsZero()
		if badTick {
			found.Add(tickField, "%s", problemOfTick(config)).Fix("write milliseconds, such as 2000")
		}
		for _, s := range numericSettings(config) {
			at, isLimit := configField.Child(s.name), s.name == "initLimit" || s.name == "syncLimit"
			switch {
			case s.name == "tickTime", badTick && followsTick(config, s.name):
			case s.reading == strictInt && !fitsJavaInt(s.value):
				found.Add(at, "%d does not fit a Java int, so ZooKeeper would exit", s.value).
					Fix("write at most %d", math.MaxInt32).HiddenBy(tickField)
			case isLimit && s.value < 0:
				found.Add(at, "no quorum would form with %d, though the members would look healthy", s.value).
					Fix("write a positive number of ticks")
			case isLimit && !badTick:
				checkLimit(s, tick, found)
			}
		}
	},
}

func problemOfTick(config *v1beta1.ZookeeperConfig) phrase.Phrase {
	tick := config.TickTime
	shortest, longest := sessionBounds(config)
	switch {
	case tick < 0:
		return phrase.Of("ZooKeeper cannot run with a tickTime of %d", tick)
	case !fitsJavaInt(tick):
		return phrase.Of("%d does not fit a Java int, so ZooKeeper would exit", tick)
	case longest == maxSessionTicks*tick && !fitsJavaInt(longest), shortest == minSessionTicks*tick &&
		!fitsJavaInt(shortest):
		return phrase.Of("the default session timeout of %d ticks of %d does not fit a Java int, so ZooKeeper would exit",
			maxSessionTicks, tick)
	}
	return phrase.Phrase{}
}

// followsTick reports whether a setting is a session timeout at its default number of ticks.
func followsTick(config *v1beta1.ZookeeperConfig, name string) bool {
	shortest, longest := sessionBounds(config)
	return name == "minSessionTimeout" && shortest == minSessionTicks*config.TickTime ||
		name == "maxSessionTimeout" && longest == maxSessionTicks*config.TickTime
}

// checkLimit checks a number of ticks times tickTime. A factor is blamed alone if it fails even with the other at its
// default, and a fault in the other can then hide the finding.
func checkLimit(limit numericSetting, tick int, found *validation.Collector) {
	const defaultTick, defaultInitLimit = 2000, 10
	at, product := configField.Child(limit.name), limit.value*tick
	switch {
	case limit.name == "initLimit" && product <= unworkableInitMillis:
		f := found.Add(tickField, "no quorum would form, because a member gets only %d ms to join (initLimit times tickTime)", product).
			Fix("write milliseconds, such as 2000")
		if defaultInitLimit*tick <= unworkableInitMillis {
			f.HiddenBy(at)
		} else {
			f.DependsOn(strconv.Itoa(product))
		}
	case !fitsJavaInt(product):
		f := found.Add(at, "no quorum would form, because %d times the tickTime of %d does not fit a Java int", limit.value, tick).
			Fix("write at most %d", math.MaxInt32/tick)
		if !fitsJavaInt(limit.value * defaultTick) {
			f.HiddenBy(tickField)
		} else {
			f.DependsOn(strconv.Itoa(product))
		}
	}
}

var sessionTimeouts = &validation.Rule{
	ID: "session-timeouts", Severity: validation.Deny,
	Consequence: "ZooKeeper exits when minSessionTimeout is above maxSessionTimeout, and grants no session when the " +
		"maximum is negative. They default to 2 and 20 ticks.",
	Remedy:  "Set both, in milliseconds, with the minimum at or below the maximum.",
	Example: `spec: {config: {minSessionTimeout: 60000}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		config := &c.Spec.Conf
		shortest, longest := sessionBounds(config)
		minField, maxField := configField.Child("minSessionTimeout"), configField.Child("maxSessionTimeout")
		defaultMin, defaultMax := followsTick(config, "minSessionTimeout"), followsTick(config, "maxSessionTimeout")
		badTick := !problemOfTick(config).IsZero()
		var f *validation.Finding
		switch {
		case badTick && defaultMax, !fitsJavaInt(longest):
			// config-range reports these values.
			return
		case longest < 0:
			found.Add(maxField, "no client could hold a session of %d ms", longest).
				Fix("write a positive number, or -1 for %d ticks", maxSessionTicks).HiddenBy(tickField)
			return
		case shortest <= longest, badTick && defaultMin, !fitsJavaInt(shortest):
			return
		case defaultMin:
			f = found.Add(maxField, "%d is below minSessionTimeout, which is %d by default (%d ticks), so ZooKeeper would exit",
				longest, shortest, minSessionTicks).
				Fix("raise this, or set a lower minimum").HiddenBy(tickField, minField)
		case defaultMax:
			f = found.Add(minField, "%d is above maxSessionTimeout, which is %d by default (%d ticks), so ZooKeeper would exit",
				shortest, longest, maxSessionTicks).
				Fix("lower this, or set a higher maximum").HiddenBy(tickField, maxField)
		default:
			f = found.Add(minField, "%d is above maxSessionTimeout (%d), so ZooKeeper would exit", shortest, longest).
				Fix("lower this, or raise the maximum").DependsOn(strconv.Itoa(shortest), strconv.Itoa(longest))
		}
		// Unless one is -1, the tick decides only which of the two gets the blame.
		if config.MinSessionTimeout != -1 && config.MaxSessionTimeout != -1 {
			f.CausedBy(minField, maxField)
		}
	},
}

const minSafeTick, minSafeSession = 100, 200

var tickTooShort = &validation.Rule{
	ID: "tick-too-short", Severity: validation.Warn,
	Consequence: "With a tick of a few milliseconds, members time out before they can form or keep a quorum. " +
		"With such a maxSessionTimeout, clients do.",
	Remedy:  "Write the tick in milliseconds. The usual value is 2000.",
	Example: `spec: {config: {tickTime: 2}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if tick := c.Spec.Conf.TickTime; tick > 0 && tick < minSafeTick && tick*c.Spec.Conf.InitLimit > unworkableInitMillis {
			found.Add(tickField, "the members may never form a quorum, because they time out with a tickTime of %d ms", tick).
				Fix("write milliseconds, such as 2000").HiddenBy(configField.Child("initLimit"))
		}
		shortest, longest := sessionBounds(&c.Spec.Conf)
		if longest > 0 && longest < minSafeSession && shortest <= longest && !followsTick(&c.Spec.Conf, "maxSessionTimeout") {
			found.Add(configField.Child("maxSessionTimeout"), "a session of %d ms ends before a client can use it", longest).
				Fix("write milliseconds, such as 40000").HiddenBy(configField)
		}
	},
}

var configFloors = map[string]int{"autoPurgeSnapRetainCount": 3, "snapCount": 2, "commitLogCount": 500, "maxCnxns": 0}

var configReplaced = &validation.Rule{
	ID: "config-replaced", Severity: validation.Warn, SafeToApply: true,
	Consequence: "ZooKeeper silently replaces a value that is below its minimum or, for some settings, beyond a Java int.",
	Remedy:      "Keep autoPurgeSnapRetainCount at 3 or more, snapCount at 2, commitLogCount at 500 and maxCnxns at 0.",
	Example:     `spec: {config: {autoPurgeSnapRetainCount: 1}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for _, s := range numericSettings(&c.Spec.Conf) {
			floor, hasFloor := configFloors[s.name]
			switch {
			case s.reading == lenientInt && !fitsJavaInt(s.value):
				found.Add(configField.Child(s.name), "%d does not fit a Java int, so ZooKeeper uses its own default", s.value).
					Fix("write at most %d", math.MaxInt32)
			case hasFloor && s.value < floor && fitsJavaInt(s.value):
				found.Add(configField.Child(s.name), "ZooKeeper raises %d to %d", s.value, floor).
					Fix("write %d or more", floor)
			}
		}
	},
}

var staleSessionTimeouts = &validation.Rule{
	ID: "stale-session-timeouts", Severity: validation.Warn, SafeToApply: true,
	Consequence: "The default session timeouts were stored for the old tick, and do not follow a new one.",
	Remedy:      "Set both timeouts, or write -1 for each to let ZooKeeper derive them.",
	Before:      `spec: {config: {tickTime: 2000}}`,
	Example:     `spec: {pod: {annotations: {config-revision: "2"}}, config: {tickTime: 3000, minSessionTimeout: 4000, maxSessionTimeout: 40000}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, now := &u.Old.Spec.Conf, &u.Spec.Conf
		sameTimeouts := now.MinSessionTimeout == was.MinSessionTimeout && now.MaxSessionTimeout == was.MaxSessionTimeout
		wereDefaults := was.MinSessionTimeout == minSessionTicks*was.TickTime ||
			was.MaxSessionTimeout == maxSessionTicks*was.TickTime
		if was.TickTime != now.TickTime && sameTimeouts && wereDefaults {
			found.Add(tickField, "the session timeouts stay at %d and %d from the old tickTime",
				now.MinSessionTimeout, now.MaxSessionTimeout).
				Fix("set minSessionTimeout and maxSessionTimeout too, or set them to -1 to follow tickTime")
		}
	},
}
