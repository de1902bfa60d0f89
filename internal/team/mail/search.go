package mail

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// Indexing one message costs nearly as much as indexing many, so it is done
	// at every indexEvery'th, at each long one, and before each search.
	indexEvery = 64
	maxWord    = 64 // characters that count
)

// Search shows the newest messages, of those that the mailbox sent or received,
// that hold every word of the query.
func (c Client) Search(ctx context.Context, query string, p Page, show Show) error {
	if err := text.Check("the query", query, maxSubject); err != nil {
		return err
	}
	wanted := slices.Collect(words(query))
	if len(wanted) == 0 {
		return fault.New(fault.Usage, "the query has no words").WithHint("search looks for whole words of letters and digits")
	}
	if err := c.Hub.WriteNoSync(ctx, Index); err != nil {
		return err
	}
	return c.open(ctx, c.Hub.Read, func(tx *hub.Tx, box unit.Unit) error {
		return selection{
			ids:  `SELECT rowid FROM search WHERE ` + tx.HasWords() + ` ORDER BY rowid DESC` + hub.Limit(p.Limit),
			args: hub.Args{strings.Join(append(wanted, tag(box.ID)), " ")}, box: box.ID, brief: p.Brief,
		}.each(tx, show)
	})
}

// Index adds the messages that the search table does not cover yet.
func Index(tx *hub.Tx) error {
	for {
		pending, err := selection{
			ids: `SELECT id FROM message WHERE id > (SELECT indexed FROM parley) ORDER BY id` + hub.Limit(indexEvery),
		}.all(tx)
		if err != nil || len(pending) == 0 {
			return err
		}
		if err := index(tx, pending); err != nil || len(pending) < indexEvery {
			return err
		}
	}
}

func index(tx *hub.Tx, pending []Message) error {
	var args hub.Args
	var rows []string
	for _, m := range pending {
		found := []string{tag(m.replyTo)}
		for _, r := range m.Receipts {
			found = append(found, tag(r.unit))
		}
		found = slices.AppendSeq(found, words(m.Subject+" "+m.Content()))
		rows = append(rows, "("+args.Add(m.ID)+", "+args.Add(strings.Join(found, " "))+")")
	}
	if err := tx.Exec(`INSERT INTO search (rowid, words) VALUES `+strings.Join(rows, ", "), args...); err != nil {
		return err
	}
	return tx.Exec(`UPDATE parley SET indexed = $1`, pending[len(pending)-1].ID)
}

// tag is the word for a mailbox. No text has it, as § is not a letter.
func tag(box unit.ID) string { return "§" + strconv.FormatInt(int64(box), 10) }

// words yields the distinct words of s. They are split here and not by the
// engines so that both find the same.
func words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		emit := func(word string) bool {
			if word = text.Cut(word, maxWord); word == "" || seen[word] {
				return true
			}
			seen[word] = true
			return yield(word)
		}
		s, start := text.Fold(s)+" ", 0
		for i, r := range s {
			if unicode.IsLetter(r) && !unspaced(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
				continue
			}
			if !emit(s[start:i]) || unspaced(r) && !emit(string(r)) {
				return
			}
			start = i + len(string(r))
		}
	}
}

// unspaced reports whether r is of a script that has no gaps between its words.
// Each such character counts as a word.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
