package rules

import "github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"

// The sections of docs/procedures.md that messages name.
const (
	scaleDown             validation.Procedure = "scale-down"
	growADisk             validation.Procedure = "grow-a-disk"
	changeConfig          validation.Procedure = "change-the-configuration"
	moveLogs              validation.Procedure = "move-the-transaction-logs"
	changeClientPort      validation.Procedure = "change-the-client-port"
	turnOnTLS             validation.Procedure = "turn-on-tls"
	undoUpgrade           validation.Procedure = "undo-a-failed-upgrade"
	backUp                validation.Procedure = "back-up"
	recoverFromSplitBrain validation.Procedure = "recover-from-a-split-brain"
	recoverFromLostQuorum validation.Procedure = "recover-from-a-lost-quorum"
	reachTheWebhook       validation.Procedure = "make-the-api-server-reach-the-webhook"
)
