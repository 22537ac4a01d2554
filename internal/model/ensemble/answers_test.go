package ensemble

import (
	"fmt"
	"testing"
)

const srvr = "Zookeeper version: 3.6.3--6401e4a, built on 04/08/2021\r\nZxid: 0x200000001\r\nMode: leader\r\nNode count: 9\r\n"

func TestAnswersInOtherSpellings(t *testing.T) {
	for name, c := range map[string]struct {
		answers Answers
		part    func(Report) string
		want    string
	}{
		"a version with a commit": {Answers{}, func(r Report) string { return r.ZooKeeper }, "3.6.3"},
		"Java 8":                  {Answers{Envi: "java.version=1.8.0_292\n"}, func(r Report) string { return r.Java }, "1.8.0_292"},
		"a version that is none":  {Answers{Envi: "java.version=\x1b[2Jhunter2\n"}, func(r Report) string { return r.Java }, ""},
		"server lines": {
			Answers{Conf: "server.10=a:1:2\nserver.2=[::1]:1:2:participant;2181\nserver.3=c:1:2:observer;2181\nserver.x=d:1:2\nversion=1"},
			func(r Report) string { return fmt.Sprint(r.Voters) }, "[2 10]",
		},
		"no membership": {Answers{Conf: "tickTime=2000\n"}, func(r Report) string { return fmt.Sprint(r.Voters == nil) }, "true"},
		"clients": {
			Answers{Cons: " /[0:0:0:0:0:0:0:1]:5[0](queued=0)\n /127.0.0.6:5[1](queued=0,sid=0x1)\n /fd00:0:0:0:0:0:0:7:41[1](sid=0x2)\n /\x1b[2J:5[1](sid=0x3)\n"},
			func(r Report) string { return fmt.Sprint(r.Clients) }, "[127.0.0.6 fd00::7]",
		},
		"Prometheus' numbers": {
			Answers{Mntr: "zk_synced_followers\t3.0\nzk_synced_non_voting_followers\t1.0\n"},
			func(r Report) string { return fmt.Sprint(*r.followingVoters) }, "2",
		},
		"logs beside the data": {
			Answers{Conf: "dataDir=/data/version-2\ndataDirSize=5\ndataLogDir=/data/log/version-2\ndataLogSize=70\n"},
			func(r Report) string { return fmt.Sprint(r.DataBytes, r.BytesOnPVC) }, "75 75",
		},
		"logs on another volume": {
			Answers{Conf: "dataDir=/data/version-2\ndataDirSize=70\ndataLogDir=/datalog/version-2\ndataLogSize=5\n"},
			func(r Report) string { return fmt.Sprint(r.DataBytes, r.BytesOnPVC) }, "75 5",
		},
	} {
		c.answers[Srvr] = srvr
		if report, err := c.answers.Read(); err != nil || c.part(report) != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, c.part(report), err, c.want)
		}
	}
}

func TestOnlyKnownWordsAreTakenFromALog(t *testing.T) {
	for log, want := range map[string]string{
		"+ java -Dpassword=hunter2\njava.lang.RuntimeException: My id 4 not in the peer list\n":                    NotInPeerList,
		"Exception in thread \"main\" java.io.IOException: hunter2\nCaused by: java.net.UnknownHostException: x\n": "UnknownHostException",
		"INFO -XX:+HeapDumpOnOutOfMemoryError -XX:OnOutOfMemoryError=kill -9 %p\n":                                 "",
		"Unable to load database on disk\njava.io.IOException: Unreasonable length = 4194400\n":                    RecordTooLarge,
		"WARN java.net.ConnectException: Connection refused\nhunter2\n":                                            "",
	} {
		if got := ReadLog(log).Cause; got != want {
			t.Errorf("%q gives %q, want %q", log, got, want)
		}
	}
}
