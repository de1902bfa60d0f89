package spar

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Every sequence of verdicts is tried, at every cap.
func TestTheLoop(t *testing.T) {
	var explore func(l loop, history []Verdict)
	explore = func(l loop, history []Verdict) {
		for _, v := range []Verdict{Cede, Hold, NextRound, Escalate, Agreed, Unreachable} {
			next, history := l, append(slices.Clip(history), v)
			next.Round++
			outcome := next.endRound(v)
			answers := slices.DeleteFunc(slices.Clone(history), func(v Verdict) bool { return v == Unreachable })
			twice, atCap := strings.Contains(fmt.Sprint(history), fmt.Sprint(Unreachable, " ", Unreachable)), len(history) == l.Rounds
			for want, holds := range map[Outcome]bool{
				Converged:          v == Cede || v == Agreed,
				PartnerUnreachable: twice || atCap && len(answers) == 0,
				HeldDisagreement:   v == Escalate || atCap && !twice && strings.HasSuffix(fmt.Sprint(answers), "hold]"),
				RoundCap:           atCap && !twice && strings.HasSuffix(fmt.Sprint(answers), "next-round]"),
			} {
				if holds != (outcome == want) {
					t.Fatalf("cap %d, %v: the outcome is %q", l.Rounds, history, outcome)
				}
			}
			if outcome == "" {
				carried, err := parseTicket(state{loop: next}.ticket())
				if err != nil || atCap {
					t.Fatalf("cap %d, %v: it goes on (%v)", l.Rounds, history, err)
				}
				explore(carried.loop, history)
			}
		}
	}
	for rounds := 1; rounds <= MaxRounds; rounds++ {
		explore(loop{Rounds: rounds}, nil)
	}
}

func TestQuotesFromThisRepository(t *testing.T) {
	var files []string
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			content, _ := os.ReadFile(path)
			files = append(files, string(content))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	random, word := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`[A-Za-z]{4,}`)
	for tried := 0; tried < 500; {
		content := files[random.IntN(len(files))]
		lines := strings.Split(content, "\n")
		from := random.IntN(len(lines))
		quoted := slices.Clone(lines[from:min(len(lines), from+1+random.IntN(5))])
		words := word.FindAllStringIndex(strings.Join(quoted, "\n"), -1)
		if len(words) < 3 {
			continue
		}
		tried++
		c := Citation{Lines: fmt.Sprintf("%d-%d", from+1, from+len(quoted)), Quote: strings.Join(quoted, "\n")}

		// As a model copies it: with other indentation, line endings, a listing's numbers or a diff's marks.
		copied := c
		for i, line := range quoted {
			quoted[i] = []string{"    " + line, strings.TrimSpace(line) + "\r", fmt.Sprintf("%6d\t%s", from+i+1, line), fmt.Sprintf("%d→%s", from+i+1, line), "+" + line}[tried%5]
		}
		if copied.Quote = strings.Join(quoted, "\n"); copied.against(content).Check != Matches {
			t.Fatalf("a true quote is %s", copied.against(content))
		}
		if copied.Quote, copied.Lines = c.Quote, "99999"; copied.against(content).Check != Moved {
			t.Fatalf("a true quote at other lines is %s", copied.against(content))
		}

		at := words[1+random.IntN(len(words)-2)]
		change := []string{"not " + c.Quote[at[0]:at[1]], c.Quote[at[0] : at[1]-1], c.Quote[at[0]:at[1]] + "2", "zebra"}[random.IntN(4)]
		if c.Quote = c.Quote[:at[0]] + change + c.Quote[at[1]:]; c.against(content).ChecksOut() {
			t.Fatalf("an altered quote is %s", c.against(content))
		}
	}
}

func TestAQuoteIsNotPartOfAWord(t *testing.T) {
	for _, quote := range []string{"maxRetries = 10", "Retries = 100", "404: maxRetries = 100"} {
		if c := (Citation{Lines: "1", Quote: quote}).against("maxRetries = 100\n"); c.Check != Mismatch {
			t.Error(c)
		}
	}
}

func TestSecrets(t *testing.T) {
	for name, want := range map[string]bool{
		".env": true, "a/.env.local": true, "prod.env": true, "tls/server.KEY": true, ".aws/config": true, "secrets.yaml": true, "id_ed25519": true,
		"secrets/prod.yaml": true, "secrets.prod.yaml": true, "prod.env.local": true, "client_secret_1.json": true, "a.tfvars.json": true,
		".dev.vars": true, "AuthKey.p8": true, "server.key.bak": true, ".secrets": true, "a.tfstate.1": true, "id_rsa.work": true,
		"id_encoder.go": false, "secrets/store.go": false, "map.key.ts": false, "env.json": false,
		".env.example": false, "secret.go": false, "key.go": false, "id_rsa.pub": false, "environment.ts": false,
	} {
		if isSecret(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
	masked, n := mask("a sk-" + strings.Repeat("A1", 20) + " postgres://me:pass@db task-runner-v2-for-the-nightly-builds")
	if masked != "a [masked] postgres://[masked]@db task-runner-v2-for-the-nightly-builds" || n != 2 {
		t.Error(masked, n)
	}
}

func TestOnlyTheKeyOfAPEMBlockIsMasked(t *testing.T) {
	const header, after = "-----BEGIN RSA PRIVATE KEY-----", "\n| the rest of the diff"
	key := strings.Repeat("\n| +"+strings.Repeat("Ab1/", 16), 3) + "\n| +Ab1=\n| +-----END RSA PRIVATE KEY-----"
	for _, prompt := range []string{header + after, header + key + after} {
		if masked, _ := mask(prompt); !strings.HasSuffix(masked, after) || strings.Contains(masked, "Ab1") {
			t.Error(masked)
		}
	}
}

func TestAnAnswerOfAnotherShapeIsProse(t *testing.T) {
	for _, answer := range []string{`{"objections":[{"claim":"c","citations":["f.go:1"]}]}`, `Given {a: 1}, I have two "objections".`} {
		if objections, err := parseAnswer(answer); err != nil || len(objections) != 1 || !objections[0].Prose {
			t.Errorf("%s: %v, %v", answer, objections, err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{
		`{"objections":[]}`, "```json\n{\"objections\": [ ]}\n```", `{"objections":null}`, `{}`, `[]`, `{"objections":[{"claim":"x"}],"objections":[]}`,
		`{"objections":[],"error":"could not read"}`, `Fine. {"objections":[{"claim":"c","citations":[{"path":"p","lines":3,"quote":"q","check":"matches"}]}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		objections, err := parseAnswer(answer)
		if bare := strings.Trim(strings.Join(strings.Fields(answer), ""), "`json"); err == nil && len(objections) == 0 && bare != `{"objections":[]}` {
			t.Fatal("it counts as agreement")
		}
		for line := range strings.Lines(Describe(objections)) {
			if !regexp.MustCompile(`^(Objection \d+:|\| |  \[\] |  \(no)`).MatchString(line) || strings.ContainsRune(line, '\x1b') {
				t.Fatalf("the partner wrote the line %q", line)
			}
		}
	})
}

func FuzzCitation(f *testing.F) {
	f.Add("a.go:1-2:1: one two three\n2: four", "one two three\r\nfour\n")
	f.Add("C:x:99999999999999999999:q:r", "")
	f.Fuzz(func(t *testing.T, given, content string) {
		c, err := ParseCitation(given)
		if err != nil || !c.against(content).ChecksOut() {
			return
		}
		for _, word := range regexp.MustCompile(`[A-KM-Za-z]+`).FindAllString(c.Quote, -1) {
			if !strings.Contains(content, word) {
				t.Fatalf("%q is not in the file", word)
			}
		}
	})
}

func FuzzTicket(f *testing.F) {
	f.Add(state{Options: Options{Topic: "t"}, loop: loop{Round: 1, Rounds: 3}}.ticket())
	f.Add(state{loop: loop{Round: 1, Rounds: 99}}.ticket())
	f.Fuzz(func(t *testing.T, ticket string) {
		if s, err := parseTicket(ticket); err == nil && (s.Round < 1 || s.Rounds > MaxRounds || s.Dir != "") {
			t.Fatalf("it was read as %+v", s)
		}
	})
}
