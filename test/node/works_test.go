//go:build node

package node

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/samuel/go-zookeeper/zk"
	corev1 "k8s.io/api/core/v1"
)

const earlierZnode = "/written-earlier"

var voterLine = regexp.MustCompile(`(?m)^server\.(\d+)=.*:participant`)

// askMembers is nil if every member gives a session, takes a write, lists the wanted voters, and has kept an earlier znode.
// Ready says none of that, since the probes ask only "ruok".
func (e *ensemble) askMembers(pods []corev1.Pod) error {
	ctx, cancel := context.WithTimeout(e.t.Context(), e.patience)
	defer cancel()
	cluster := e.cluster()
	for _, pod := range pods {
		session, err := openSession(ctx, pod, cluster.ZookeeperPorts().Client)
		if err == nil {
			err = e.askMember(session, int(cluster.Spec.Replicas))
			session.Close()
		}
		if err != nil {
			return fmt.Errorf("%s is ready, but: %w", pod.Name, err)
		}
	}
	return nil
}

func (e *ensemble) askMember(session *zk.Conn, size int) error {
	// A write also brings the member up to date for the reads below.
	if _, err := session.Create("/write-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll)); err != nil {
		return fmt.Errorf("no write: %w", err)
	}
	if err := e.checkEarlierZnode(session); err != nil {
		return err
	}
	membership, _, err := session.Get("/zookeeper/config")
	if err != nil {
		return err
	}
	var voters, wanted []string
	for _, match := range voterLine.FindAllSubmatch(membership, -1) {
		voters = append(voters, string(match[1]))
	}
	for ordinal := range size {
		wanted = append(wanted, strconv.Itoa(e.firstID+ordinal))
	}
	slices.Sort(voters)
	if !slices.Equal(voters, wanted) {
		return fmt.Errorf("the voters are %v, not %v", voters, wanted)
	}
	return nil
}

func (e *ensemble) checkEarlierZnode(session *zk.Conn) error {
	exists, _, err := session.Exists(earlierZnode)
	if err != nil {
		return err
	}
	if !exists && e.hasZnode {
		return errors.New("an earlier znode is lost")
	}
	if !exists {
		_, err = session.Create(earlierZnode, nil, 0, zk.WorldACL(zk.PermAll))
	}
	e.hasZnode = err == nil
	return err
}
