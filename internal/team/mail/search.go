package mail

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// Indexing one message costs nearly as much as indexing many. It is therefore done once
	// in indexEvery messages, for each long message, and before each search.
	indexEvery = 64
	// maxWord is how many of a word's characters count.
	maxWord = 64
)

// lastIndexedSQL is the id of the newest message in the search table, or 0. Messages are
// indexed in order, so every older one is there too.
const lastIndexedSQL = `coalesce((SELECT rowid FROM search ORDER BY rowid DESC LIMIT 1), 0)`

// Query is the words that a search looks for.
type Query struct{ words []string }

// ParseQuery splits a text into words, and refuses one that has none.
func ParseQuery(s string) (Query, error) {
	if err := text.Check("the query", s, maxSubject); err != nil {
		return Query{}, err
	}
	words := distinctWords(s)
	if len(words) == 0 {
		return Query{}, fault.New(fault.Usage, "the query has no words").WithHint("search looks for whole words of letters and digits")
	}
	return Query{words: words}, nil
}

// Search shows the newest messages that hold every word of a query, among those that a mailbox
// sent or received. It finds only what Index has covered.
func Search(tx *hub.Tx, box unit.ID, q Query, p Page, show Show) error {
	args := hub.Args{strings.Join(q.words, " ") + " " + mailboxWord(box)}
	conditions := tx.HasWords()
	if p.scope.IsLimited() {
		conditions += ` AND EXISTS (SELECT 1 FROM message WHERE id = search.rowid AND ` + p.scope.Condition(args.Add) + `)`
	}
	return selection{
		ids:      `SELECT rowid FROM search WHERE ` + conditions + ` ORDER BY rowid DESC` + hub.Limit(p.Limit),
		args:     args,
		box:      box,
		excerpts: p.Excerpts,
	}.each(tx, show)
}

// Index adds the messages that the search table does not cover yet.
func Index(tx *hub.Tx) error {
	for {
		pending, err := selection{ids: `SELECT id FROM message WHERE id > ` + lastIndexedSQL + ` ORDER BY id` + hub.Limit(indexEvery)}.all(tx)
		if err != nil || len(pending) == 0 {
			return err
		}
		if err := addToIndex(tx, pending); err != nil {
			return err
		}
		if len(pending) < indexEvery {
			return nil
		}
	}
}

func addToIndex(tx *hub.Tx, messages []Message) error {
	var args hub.Args
	var rows []string
	for _, m := range messages {
		words := []string{mailboxWord(m.ReplyTo)}
		for _, r := range m.Receipts {
			words = append(words, mailboxWord(r.Mailbox))
		}
		words = append(words, distinctWords(m.Subject+" "+m.Content())...)
		rows = append(rows, "("+args.Add(m.ID)+", "+args.Add(strings.Join(words, " "))+")")
	}
	return tx.Exec(`INSERT INTO search (rowid, words) VALUES `+strings.Join(rows, ", "), args...)
}

// mailboxWord stands for a mailbox in the index. No text has this word, as § is not a letter.
func mailboxWord(box unit.ID) string { return "§" + strconv.FormatInt(int64(box), 10) }

// distinctWords splits a text into words without their letter case. The engines do not do
// the splitting, so that both find the same messages.
func distinctWords(s string) []string {
	var words []string
	seen := map[string]bool{}
	add := func(word string) {
		word = text.Cut(word, maxWord)
		if word != "" && !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	s = text.Fold(s)
	start := 0
	for i, r := range s {
		if continuesWord(r) {
			continue
		}
		add(s[start:i])
		if isUnspaced(r) {
			add(string(r))
		}
		start = i + utf8.RuneLen(r)
	}
	add(s[start:])
	return words
}

func continuesWord(r rune) bool {
	return unicode.IsLetter(r) && !isUnspaced(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// isUnspaced reports whether r is of a script that has no gaps between its words.
// Each such character counts as a word.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
