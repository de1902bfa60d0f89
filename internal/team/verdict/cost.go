package verdict

// The validator cannot be interrupted, and a recursive schema can double its work at each
// level of an answer. So the work is estimated first, in steps, as if no branch ended early.
const (
	// maxSteps is the limit on one check. A step is one subschema applied to one small value.
	maxSteps = 1_000_000
	// bytesPerStep is how much text takes about as long as a step to compare or to quote.
	bytesPerStep = 100
	// levelsPerCopy is how many levels of depth cost as much as quoting the value once more.
	// The validator copies an error's text at each level above it.
	levelsPerCopy = 16
	// scalarBytes is the size that is assumed for a number, a boolean or null.
	scalarBytes = 8
)

// sizedValue is a JSON value's shape and size.
type sizedValue struct {
	bytes     int // of the whole value
	textBytes int // of the string, or of the object's names: what a pattern is matched against
	items     []sizedValue
	members   map[string]sizedValue
}

func measure(value any) sizedValue {
	sized := sizedValue{bytes: scalarBytes}
	switch value := value.(type) {
	case string:
		sized.textBytes = len(value)
	case []any:
		for _, item := range value {
			sizedItem := measure(item)
			sized.items = append(sized.items, sizedItem)
			sized.bytes += sizedItem.bytes
		}
	case map[string]any:
		sized.members = map[string]sizedValue{}
		for name, member := range value {
			sizedMember := measure(member)
			sized.members[name] = sizedMember
			sized.textBytes += len(name)
			sized.bytes += sizedMember.bytes
		}
	}
	sized.bytes += sized.textBytes
	return sized
}

// isAffordable reports whether checking a value against a schema stays within maxSteps.
func isAffordable(root *node, value any) bool {
	var e estimate
	e.apply(root, measure(value), 0)
	return e.steps <= maxSteps
}

// estimate counts steps, and stops once they are over the limit.
type estimate struct{ steps int }

func (e *estimate) apply(n *node, value sizedValue, depth int) {
	if e.steps > maxSteps {
		return
	}
	quoting := (1 + (value.bytes+n.literalBytes)/bytesPerStep) * (1 + depth/levelsPerCopy)
	matching := value.textBytes * n.patternSize / bytesPerStep
	e.steps += quoting + matching

	depth++
	e.applyAll(n.sameValue, value, depth)
	for i, item := range value.items {
		e.applyAll(n.everyItem, item, depth)
		if i < len(n.itemAt) {
			e.apply(n.itemAt[i], item, depth)
		}
		if i < len(n.draft7ItemAt) {
			e.apply(n.draft7ItemAt[i], item, depth)
		}
	}
	for name, member := range value.members {
		e.applyAll(n.everyName, measure(name), depth)
		e.applyAll(n.everyMember, member, depth)
		if named, ok := n.member[name]; ok {
			e.apply(named, member, depth)
		} else {
			e.applyAll(n.otherMembers, member, depth)
		}
	}
}

func (e *estimate) applyAll(nodes []*node, value sizedValue, depth int) {
	for _, n := range nodes {
		e.apply(n, value, depth)
	}
}
