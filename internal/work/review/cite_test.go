package review

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readGoFiles(t *testing.T, dir string) []string {
	t.Helper()
	var files []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		content, err := os.ReadFile(path)
		files = append(files, string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// copyAsAModel quotes lines with other indentation or line endings, a listing's numbers or a diff's marks.
func copyAsAModel(lines []string, firstNumber, style int) string {
	var copied []string
	for i, line := range lines {
		styles := []string{
			"    " + line,
			strings.TrimSpace(line) + "\r",
			fmt.Sprintf("%6d\t%s", firstNumber+i, line),
			fmt.Sprintf("%d→%s", firstNumber+i, line),
			"+" + line,
		}
		copied = append(copied, styles[style%len(styles)])
	}
	return strings.Join(copied, "\n")
}

// parsePrinted reads the shell word of a printed citation as --cite would.
func parsePrinted(t *testing.T, printed string) Citation {
	t.Helper()
	_, word, _ := strings.Cut(strings.TrimSuffix(printed, " …"), "] ")
	word = strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'")
	citation, err := ParseCitation(strings.ReplaceAll(word, `'\''`, "'"))
	if err != nil || strings.ContainsAny(printed, "\n\t") {
		t.Fatalf("%q: %v", printed, err)
	}
	return citation
}

func TestQuotesFromThisRepository(t *testing.T) {
	files := readGoFiles(t, "..")
	random := rand.New(rand.NewPCG(1, 2))
	wordPattern := regexp.MustCompile(`[A-Za-z]{4,}`)
	for tried := 0; tried < 500; {
		content := files[random.IntN(len(files))]
		lines := strings.Split(content, "\n")
		start := random.IntN(len(lines))
		end := min(len(lines), start+1+random.IntN(5))
		quote := strings.Join(lines[start:end], "\n")
		words := wordPattern.FindAllStringIndex(quote, -1)
		if len(words) < 3 || strings.ContainsAny(quote, newlineMark+tabMark) {
			continue
		}
		tried++
		cited := fmt.Sprintf("%d-%d", start+1, end)

		copied := Citation{Path: "a.go", Lines: cited, Quote: copyAsAModel(lines[start:end], start+1, tried)}
		if checked := copied.against(content); checked.Check != Matches {
			t.Fatalf("a true quote is %s", checked)
		}
		if printed := copied.against(content).String(); !parsePrinted(t, printed).against(content).ChecksOut() {
			t.Fatalf("%s does not check out when it is copied back", printed)
		}
		misplaced := Citation{Lines: "99999", Quote: quote}
		if checked := misplaced.against(content); checked.Check != Moved && !strings.Contains(checked.Note, "several times") {
			t.Fatalf("a true quote at other lines is %s", checked)
		}

		bounds := words[1+random.IntN(len(words)-2)]
		word := quote[bounds[0]:bounds[1]]
		changes := []string{"not " + word, word[:len(word)-1], word + "2", "zebra"}
		altered := Citation{Lines: cited, Quote: quote[:bounds[0]] + changes[random.IntN(len(changes))] + quote[bounds[1]:]}
		if checked := altered.against(content); checked.ChecksOut() {
			t.Fatalf("an altered quote is %s", checked)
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

func TestCuttingACommandsOutputExposesNoKey(t *testing.T) {
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("Ab1/", 16)+"\n", 50) + "-----END PRIVATE KEY-----\n"
	evidence := Citation{Command: "make test", Quote: "handshake failed", output: key + "handshake failed"}
	if shown := evidence.Excerpt(); strings.Contains(shown, "Ab1") || !strings.Contains(shown, evidence.Quote) {
		t.Error(shown)
	}
}

func TestACommonQuoteNeedsItsLines(t *testing.T) {
	content := strings.Repeat("return nil\n"+strings.Repeat("\n", 29), 3)
	for lines, want := range map[string]Check{"31": Matches, "33": Moved, "15": Uncheckable, "": Uncheckable} {
		if c := (Citation{Lines: lines, Quote: "return nil"}).against(content); c.Check != want {
			t.Errorf("at %q: %s", lines, c)
		}
	}
}

func TestALongQuoteIsStillTrueOnceItIsCut(t *testing.T) {
	content := strings.Repeat("a line of the file\n", maxQuote/10)
	if c := UncheckedCitations([]RawCitation{{Lines: "1-400", Quote: content}})[0].against(content); c.Check != Matches {
		t.Error(c)
	}
}
