package manifest

import (
	"errors"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Move takes a field, with its value and comments, to another place in its object.
type Move struct {
	From, To fieldpath.Path
	// AsString is set if a bare value needs quotes there.
	AsString bool
}

// MoveFields makes the moves that propose returns for each object, and returns those that it made. It asks
// again after each. A move that would overwrite a value, or change anything else, is left out.
func (f *File) MoveFields(propose func(*Object) []Move) (made []Move, err error) {
	_, err = f.rewrite(func(d *Document, parseErr error) (*Document, error) {
		if parseErr != nil {
			return d, nil
		}
		for i := range d.Objects() {
			// Each move shifts the positions that the next one needs.
			for {
				edited, move := d.moveFirst(i, propose)
				if edited == nil {
					break
				}
				d = edited
				made = append(made, move)
			}
		}
		return d, nil
	})
	return made, err
}

// locatedMove is a move with the entries that lead to its field.
type locatedMove struct {
	Move
	trail []entry
}

func (m locatedMove) source() entry { return m.trail[len(m.trail)-1] }

func (m locatedMove) quotesValue() bool { return m.AsString && isBare(m.source().value) }

// moveFirst returns nil if no proposed move of the object at index can be made.
func (d *Document) moveFirst(index int, propose func(*Object) []Move) (*Document, Move) {
	o := d.Objects()[index]
	var moves []locatedMove
	for _, move := range propose(o) {
		trail, found := d.follow(o.node, move.From)
		_, taken := d.follow(o.node, move.To)
		if found && !taken {
			moves = append(moves, locatedMove{move, trail})
		}
	}
	// Fields that move together keep their order.
	slices.SortFunc(moves, func(a, b locatedMove) int { return d.offset(a.source().key) - d.offset(b.source().key) })
	for _, move := range moves {
		edited, err := d.edited(o.textAfter(move), func(expected *Document) error {
			return move.applyTo(expected.Objects()[index].Object)
		})
		if err == nil {
			return edited, move.Move
		}
	}
	return nil, Move{}
}

// applyTo makes the same move on plain data. The edit of the text is checked against its result.
func (m locatedMove) applyTo(root map[string]any) error {
	source := mappingAt(root, m.From.Parent())
	target := mappingAt(root, m.To.Parent())
	if source == nil || target == nil {
		return errors.New("a parent is not a mapping")
	}
	value := source[m.From.Last().Name]
	if m.quotesValue() {
		value = m.source().value.Value
	}
	delete(source, m.From.Last().Name)
	target[m.To.Last().Name] = value
	return nil
}

// mappingAt creates the mappings that are missing on the way.
func mappingAt(at any, path fieldpath.Path) map[string]any {
	for _, step := range path {
		switch parent := at.(type) {
		case []any:
			index, ok := step.Index()
			if !ok || index >= len(parent) {
				return nil
			}
			at = parent[index]
		case map[string]any:
			if parent[step.Name] == nil {
				parent[step.Name] = map[string]any{}
			}
			at = parent[step.Name]
		default:
			return nil
		}
	}
	mapping, _ := at.(map[string]any)
	return mapping
}
