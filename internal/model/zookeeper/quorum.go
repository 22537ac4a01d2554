package zookeeper

// HasQuorum reports whether so many members are a majority of the voters, which an ensemble needs to serve clients.
func HasQuorum[N int | int32](members, voters N) bool { return members > voters/2 }

// ToleratedLosses returns how many voters may be down while the rest keep a quorum.
func ToleratedLosses[N int | int32](voters N) N { return max(voters-1, 0) / 2 }
