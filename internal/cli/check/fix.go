package check

import "github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"

// Fix moves the unknown fields that can belong in only one place, and overwrites no value. It
// changes the file in memory, and returns the moves. What it cannot move stays for the check to report.
func (c *Checker) Fix(file *manifest.File) ([]manifest.Move, error) {
	return file.MoveFields(c.sureMoves)
}

func (c *Checker) sureMoves(o *manifest.Object) (moves []manifest.Move) {
	version, isCluster := o.Version()
	if !isCluster {
		return nil
	}
	// An unusable schema and malformed metadata are the check's to report.
	schema, err := c.schema.of(version)
	if err != nil {
		return nil
	}
	_, unknown, _ := schema.coerce(&o.Unstructured)
	for _, field := range unknown {
		if move := schema.advise(o, field).move; move != nil {
			moves = append(moves, *move)
		}
	}
	return moves
}
