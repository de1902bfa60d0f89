package notify

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

// plainMail is the kind that the notify command is given for a message that needs nothing.
const plainMail attention.Kind = "mail"

// ItemFor finds the item that the notify command is being run for. If there is none, it makes one.
func ItemFor(occasion wake.Occasion, items []attention.Item) attention.Item {
	if i := slices.IndexFunc(items, func(item attention.Item) bool { return isOccasionOf(occasion, item) }); i >= 0 {
		return items[i]
	}
	item := attention.Item{Summary: text.Line(occasion.Summary, maxLine)}
	if m := occasion.Message; m != nil {
		item.ID = m.ID.String()
		item.Kind = plainMail
		item.Unit = m.From
		item.Repository = m.Repository
		item.Since = m.SentAt
		item.Next = "parley mail read " + item.ID
		return item
	}
	u := occasion.Blocked // Its dialog has closed already.
	item.Kind = attention.Dialog
	item.Unit = u.Handle
	item.Repository = u.Repository
	item.Since = u.Since()
	return item
}

func isOccasionOf(occasion wake.Occasion, item attention.Item) bool {
	m := occasion.Message
	switch {
	case m == nil:
		return item.Kind == attention.Dialog && item.UnitID == occasion.Blocked.ID
	case m.Notice == mail.Blocked:
		return item.Kind == attention.Dialog && item.UnitID == m.SenderID
	case m.Notice == mail.TaskStuck:
		return item.Kind == attention.StuckTask && item.Since == m.SentAt
	}
	return item.Message != nil && item.Message.ID == m.ID
}

// SummaryForCommand is the command's argument, for an item that no owner was mailed about.
func SummaryForCommand(item attention.Item) string {
	return item.ID + " from " + cmp.Or(item.Unit, "parley") + ": " + item.Summary
}

// InputForCommand is an item as one line of JSON, with the keys in each string masked. It has no
// message's body, since a command that was chosen for its argument may pass its stdin on as well.
func InputForCommand(item attention.Item) []byte {
	item.Summary = secret.MaskSummary(item.Summary)
	if item.Message != nil {
		bare := *item.Message
		bare.Cut = bare.Body != ""
		bare.Body = ""
		item.Message = &bare
	}
	var tree any
	_ = json.Unmarshal([]byte(text.JSON(item)), &tree) // It has just been encoded.
	encoded, _ := json.Marshal(maskStrings(tree))
	return append(text.CleanJSON(encoded), '\n')
}

func maskStrings(value any) any {
	switch value := value.(type) {
	case string:
		masked, _ := secret.Mask(value)
		return masked
	case []any:
		for i, element := range value {
			value[i] = maskStrings(element)
		}
	case map[string]any:
		for name, member := range value {
			value[name] = maskStrings(member)
		}
	}
	return value
}
