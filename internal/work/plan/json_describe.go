package plan

import (
	"slices"
	"strings"
)

// isBookkeeping reports whether a field is of no use to a worker.
func isBookkeeping(key string) bool {
	switch key {
	case "priority", "parentId", "parentTaskId", "createdAt", "updatedAt", "created_at", "updated_at", "started_at", "completed_at",
		"parallel_safe", "session_id", "complexity", "recommendedSubtasks", "expansionPrompt":
		return true
	}
	return false
}

// describe writes an object's fields as a Markdown list, but for those named. It writes fields
// that it does not know too, so that a worker loses nothing that the plan says.
func describe(o object, except ...string) string {
	var out strings.Builder
	writeFields(&out, o.filter(func(key string) bool { return !isBookkeeping(key) && !slices.Contains(except, key) }), "")
	return out.String()
}

func writeFields(out *strings.Builder, o object, margin string) {
	for _, key := range o.keys {
		writeValue(out, key+":", o.values[key], margin)
	}
}

func writeValue(out *strings.Builder, label string, value any, margin string) {
	if out.Len() > MaxBrief {
		return // It will be refused.
	}
	inner := margin + "  "
	switch value := value.(type) {
	case string:
		if strings.TrimSpace(value) != "" {
			out.WriteString(margin + "- " + strings.ReplaceAll(strings.TrimSpace(label+" "+value), "\n", "\n"+inner) + "\n")
		}
	case object:
		if len(value.keys) > 0 {
			out.WriteString(strings.TrimRight(margin+"- "+label, " ") + "\n")
			writeFields(out, value, inner)
		}
	case []any:
		if len(value) > 0 {
			out.WriteString(strings.TrimRight(margin+"- "+label, " ") + "\n")
		}
		for _, element := range value {
			writeValue(out, "", element, inner)
		}
	}
}
