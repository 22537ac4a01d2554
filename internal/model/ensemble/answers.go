package ensemble

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Command is one of ZooKeeper's four-letter words. The commands below only read, and open no session.
type Command string

// The commands that a member is asked.
const (
	Srvr Command = "srvr"
	Conf Command = "conf"
	Mntr Command = "mntr"
	Cons Command = "cons"
	Envi Command = "envi"
)

// Commands lists the commands, the most important first.
func Commands() []Command { return []Command{Srvr, Conf, Mntr, Cons, Envi} }

// Answers has what a member sent for each command that it answered.
type Answers map[Command]string

// Role is a member's part in the ensemble.
type Role string

// The roles, as reports spell them.
const (
	Leader     Role = "leader"
	Follower   Role = "follower"
	Observer   Role = "observer"
	NotServing Role = "not-serving"
	Unknown    Role = "unknown"
)

// Zxid identifies a transaction. Its upper half counts the elections, and its lower half the writes since the last.
type Zxid uint64

func (z Zxid) epoch() uint32 { return uint32(z >> 32) }

func (z Zxid) String() string { return "0x" + strconv.FormatUint(uint64(z), 16) }

// Report is what a member says about itself. It has only numbers, addresses and versions, so nothing that a member
// sends can reach a terminal as it was sent.
type Report struct {
	Role   Role
	Zxid   Zxid
	Znodes int
	// Voters has the server IDs in order, and is nil if the voters are unknown.
	Voters []int
	// Clients has the address of each connection, and is nil if they are unknown.
	Clients []netip.Addr
	// DataBytes is the length of the snapshots and logs, and zero if that is unknown. At least BytesOnPVC of them are
	// under /data. A log counts with the space that is reserved for it.
	DataBytes, BytesOnPVC int64
	// Settings has the settings from conf whose value is a number.
	Settings map[string]int64
	// ZooKeeper and Java are versions, or empty.
	ZooKeeper, Java string

	// serverID is nil if it is unknown.
	serverID *int
	// hosts has the first label of each voter's host name, by ID.
	hosts map[int]string
	// followingVoters is a leader's count of the voters that follow it, or nil.
	followingVoters *int
}

var (
	errNoAnswer   = errors.New("it closes the connection without an answer")
	errTLS        = errors.New("its client port accepts only TLS")
	errNotAllowed = errors.New("its 4lw.commands.whitelist lacks srvr")
	errFormat     = errors.New("its answer to srvr is not from a member of an ensemble")
)

// Read parses a member's answers. An empty answer to srvr is an error. The other answers are optional.
func (a Answers) Read() (Report, error) {
	const tlsAlert = "\x15\x03"
	report := Report{Role: NotServing}
	switch srvr := a[Srvr]; {
	case srvr == "":
		return Report{Role: Unknown}, errNoAnswer
	case strings.HasPrefix(srvr, tlsAlert):
		return Report{Role: Unknown}, errTLS
	case strings.Contains(srvr, "not in the whitelist"):
		return Report{Role: Unknown}, errNotAllowed
	case strings.Contains(srvr, "not currently serving requests"), strings.Contains(srvr, "Mode: read-only"):
	case !report.readSrvr(fields(srvr, ":")):
		return Report{Role: Unknown}, errFormat
	default:
		report.readConf(fields(a[Conf], "="))
		report.readMntr(fields(a[Mntr], "\t"))
		report.Clients = clientsIn(a[Cons])
	}
	environment := fields(a[Envi], "=")
	report.Java = versionIn(environment["java.version"])
	report.ZooKeeper = cmp.Or(report.ZooKeeper, versionIn(environment["zookeeper.version"]))
	return report, nil
}

func fields(answer, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(answer) {
		if key, value, found := strings.Cut(line, separator); found {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values
}

var version = regexp.MustCompile(`^\d{1,3}(?:[._]\d{1,3}){0,3}`)

// versionIn returns a copy, so that the whole answer need not stay in memory.
func versionIn(text string) string { return strings.Clone(version.FindString(text)) }

func (r *Report) readSrvr(values map[string]string) (ok bool) {
	zxid, zxidErr := strconv.ParseUint(values["Zxid"], 0, 64)
	znodes, znodesErr := strconv.ParseUint(values["Node count"], 10, 31)
	r.Zxid, r.Znodes, r.ZooKeeper = Zxid(zxid), int(znodes), versionIn(values["Zookeeper version"])
	for _, role := range []Role{Leader, Follower, Observer} {
		if values["Mode"] == string(role) {
			r.Role = role
			return zxidErr == nil && znodesErr == nil
		}
	}
	return false
}

// ZooKeeper documents server IDs of 1 to 255.
const maxServerID = 255

func (r *Report) readConf(values map[string]string) {
	r.Settings, r.hosts = map[string]int64{}, map[int]string{}
	for key, value := range values {
		if number, err := strconv.ParseInt(value, 10, 64); err == nil {
			r.Settings[key] = number
		}
	}
	if id, isKnown := r.Settings["serverId"]; isKnown && id >= 0 && id <= maxServerID {
		r.serverID = new(int(id))
	}
	for id := range maxServerID + 1 {
		// A server line is HOST:PORT:PORT[:ROLE][;CLIENT], and the role is participant unless it says otherwise.
		address, _, _ := strings.Cut(values["server."+strconv.Itoa(id)], ";")
		if address != "" && !strings.HasSuffix(address, ":observer") {
			r.Voters = append(r.Voters, id)
			r.hosts[id] = address[:max(strings.IndexAny(address, ".:"), 0)]
		}
	}

	r.readSizes(values["dataDir"], values["dataLogDir"])
}

func (r *Report) readSizes(dataDir, logDir string) {
	first, second := max(r.Settings["dataDirSize"], 0), max(r.Settings["dataLogSize"], 0)
	switch {
	case logDir == dataDir:
		r.DataBytes, r.BytesOnPVC = first, first
	case strings.HasPrefix(logDir, "/data/"):
		r.DataBytes, r.BytesOnPVC = first+second, first+second
	default:
		// Some releases swap the two sizes, so only the smaller one is certain to be on the PVC.
		r.DataBytes, r.BytesOnPVC = first+second, min(first, second)
	}
}

func (r *Report) readMntr(values map[string]string) {
	// Some metrics providers print every number with a fraction.
	count := func(key string) (int, bool) {
		number, err := strconv.ParseUint(strings.TrimSuffix(values[key], ".0"), 10, 16)
		return int(number), err == nil
	}
	if followers, ok := count("zk_synced_followers"); ok && r.Role == Leader {
		nonVoting, _ := count("zk_synced_non_voting_followers")
		r.followingVoters = new(followers - nonVoting)
	}
}

var connection = regexp.MustCompile(`^ ?/\[?([0-9a-fA-F:.]+)(?:%[\w.]+)?\]?:\d+\[\d+\]\(`)

// clientsIn leaves out the local connections that have no session, which are probes and our own.
func clientsIn(cons string) (clients []netip.Addr) {
	for line := range strings.Lines(cons) {
		match := connection.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if clients == nil {
			clients = []netip.Addr{}
		}
		if address, err := netip.ParseAddr(match[1]); err == nil && (!address.IsLoopback() || strings.Contains(line, "sid=")) {
			clients = append(clients, address)
		}
	}
	return clients
}
