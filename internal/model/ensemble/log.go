package ensemble

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Log holds the facts found in a member's log. The start script traces its commands, so a log can contain a password, and
// none of the log's own text is kept.
type Log struct {
	// Cause is a known error, or else the class of the exception that ended the JVM, or "".
	Cause string
	// RecordBytes is the size of the record, if the cause is RecordTooLarge and the log has the size.
	RecordBytes int64
}

// LogToRead returns the options for the log that may say what is wrong with a member, or nil if there is none.
func LogToRead(pod *corev1.Pod, role Role) *corev1.PodLogOptions {
	const lines, bytes = 200, 256 << 10
	p, status := PodOf(pod), statusOf(pod)
	hasExited := p.lastExit(status) != nil && !p.IsReady || p.Kills.Recur(time.Now())
	if p.IsTerminating() || !hasExited && (p.IsReady && role != NotServing || !p.Runs && status.RestartCount == 0) {
		return nil
	}
	return &corev1.PodLogOptions{
		Container: Container, Previous: hasExited && status.State.Terminated == nil,
		TailLines: new(int64(lines)), LimitBytes: new(int64(bytes)),
	}
}

// The causes that have a remedy of their own.
const (
	// NotInPeerList means that a member starts on the disk of one that has left the ensemble.
	NotInPeerList = "not in the peer list"
	// RecordTooLarge means that a znode or a logged write is above jute.maxbuffer.
	RecordTooLarge = "Unreasonable length"
	// CgroupUnreadable is the class in which an old JVM fails on a kernel whose /proc/cgroups lacks a controller.
	CgroupUnreadable = "CgroupV2Subsystem"
	// HeapExhausted makes zkServer.sh kill the JVM.
	HeapExhausted = "OutOfMemoryError"
)

// knownCauses lists each cause before the errors that it can lead to.
var knownCauses = []string{
	NotInPeerList,
	RecordTooLarge,
	CgroupUnreadable,
	"No space left on device",
	"Permission denied",
	"Cannot write to data directory",
	"Read-only file system",
	"Address already in use",
	"Snapshot directory has log files",
	"No snapshot found, but there are log entries",
	"Unable to load database on disk",
	"Invalid config",
	"Unrecognized VM option",
	"Could not create the Java Virtual Machine",
	"Error occurred during initialization of VM",
	HeapExhausted,
	"Node failed to register",
}

var (
	javaException = regexp.MustCompile(
		`(?m)^(?:Exception in thread "main" |Caused by: )(?:[a-z]+\.)+([A-Z][A-Za-z$]{0,80}(?:Exception|Error))\b`)
	recordLength = regexp.MustCompile(RecordTooLarge + ` = (\d{1,10})\b`)
	// zkServer.sh passes these options, and a member logs its command line.
	ownOptions = strings.NewReplacer("-XX:+HeapDumpOnOutOfMemoryError", "", "-XX:OnOutOfMemoryError", "")
)

// ReadLog reads the end of a member's log.
func ReadLog(text string) (log Log) {
	text = ownOptions.Replace(text)
	if match := recordLength.FindStringSubmatch(text); match != nil {
		// Ten digits always fit.
		log.RecordBytes, _ = strconv.ParseInt(match[1], 10, 64)
	}
	for _, cause := range knownCauses {
		if strings.Contains(text, cause) {
			log.Cause = cause
			return log
		}
	}
	if all := javaException.FindAllStringSubmatch(text, -1); all != nil {
		log.Cause = strings.Clone(all[len(all)-1][1])
	}
	return log
}
