// Package node runs manifests and edits with the real operator on a real kubelet, and asks ZooKeeper whether the result works.
// Run "make test-node", and see docs/testing.md. Every test runs once on each of two stand-in images.
//
// # Rules and procedures
//
// TestRule runs each rule's example, which must fail with the stated symptom, and then its remedy, which must work. Each
// TestProcedure scenario runs one section of docs/procedures.md as it is printed, and no step may be denied. On Adobe's image,
// a rolling restart works reliably only if it waits out both of the JVM's DNS caches.
//
// Each TestStatus scenario causes one kind of trouble, waits until "webhook status" finds it, and runs the printed remedy. These
// are not tried:
//   - moving a member for quorum-on-one-node, which needs a second kubelet
//   - growing a disk, which the stand-in provisioner cannot do
//   - a JVM that cannot read its cgroup, which needs another kernel
//   - a member that is killed for a full heap or by a probe
//   - a member that stops behind its leader, and a pod that is refused or never ends, which are tested from recorded answers
//
// # Scaling down
//
// A leaving member's teardown script waits up to 30 s for its clients, and only then removes the member from the voters. The
// default grace period is also 30 s, and the kubelet allows two seconds more, so the removal races against two JVM starts. It wins
// on an idle, fast machine. It loses with a limit of 120m of CPU, which these tests use, and the member then stays a voter.
//
// On the default image an idle member waits the whole 30 s too: its script ignores clients from 127.0.0.1, but netcat connects
// from ::1, so the script counts itself. With another client port it never waits, because it asks only port 2181. Sometimes netcat
// loses the answer and the member leaves at once, which the tests prevent. scaling_test.go has the result of each case.
//
// # Ephemeral storage
//
// A rolling restart loses znodes when it replaces the first leader. The other members joined as observers, which record their
// commits under transaction 0. When one of them leads, it sends an empty member only its last transactions, and no snapshot.
//
// # Random manifests and edits
//
// TestRandomManifest draws manifests that get no finding from testdata/ingredients.yaml. Each must work, and survive the deletion
// of a pod. TestRandomEdits draws edits from testdata/edits.yaml for which a live plan has no finding. Afterwards the ensemble
// must work, and exactly the pods and PVCs that the plan names must have gone. It does not watch whether clients are served
// during an edit. On a starved node, the operator never recovers if it loses its connection while it writes its metadata.
package node
