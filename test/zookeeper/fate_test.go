//go:build zookeeper

package zookeeper

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// fate is what becomes of an ensemble. Each is something that ZooKeeper does or says, never the lack of it.
type fate struct {
	// service is what clients get. It is empty if a member exits.
	service service
	// reason is text in the log of a member.
	reason string
}

var works = fate{service: goodSession}

func exits(reason string) fate { return fate{reason: reason} }

// refusesSessions needs its reason, since every member refuses them until it has a leader.
func refusesSessions(reason string) fate { return fate{noSession, reason} }

// An election can fail once by chance.
const failuresThatProve = 3

// await fails the test unless the ensemble meets this fate.
func (want fate) await(t *testing.T, members []member) {
	var got []service
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		if at := slices.IndexFunc(members, member.hasEnded); at >= 0 {
			if log := members[at].log(); want.service != "" || !strings.Contains(log, want.reason) {
				t.Fatalf("want %+v, but a member exited:\n%s", want, complaints(log))
			}
			return
		}
		got = got[:0]
		for _, m := range members {
			got = append(got, m.ask())
		}
		if allAre(got, want.service) && want.isExplained(members) {
			return
		}
		if allAre(got, goodSession) {
			t.Fatalf("want %+v, but the ensemble works", want)
		}
	}
	t.Fatalf("want %+v, but after %v the members show %q:\n%s", want, patience, got, complaints(logOf(members)))
}

func allAre(got []service, want service) bool {
	return !slices.ContainsFunc(got, func(s service) bool { return s != want })
}

func (want fate) isExplained(members []member) bool {
	return want.reason == "" || strings.Count(logOf(members), want.reason) >= failuresThatProve
}

func logOf(members []member) string {
	var log strings.Builder
	for _, m := range members {
		log.WriteString(m.log())
	}
	return log.String()
}

var complaint = regexp.MustCompile(`(?m)^.*(?:WARN|ERROR|Error|Exception).*$`)

func complaints(log string) string {
	const most = 12
	lines := complaint.FindAllString(log, -1)
	return strings.Join(lines[max(len(lines)-most, 0):], "\n")
}
