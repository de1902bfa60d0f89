package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

// geminiReadDenials gives the rules of the ignore files, which Gemini CLI's reading tools obey.
func geminiReadDenials(r Reading) ([]Denial, error) {
	home := gemini().CurrentAccount().geminiHome()
	ignoreFiles := []string{".geminiignore"}
	if !r.forCopy {
		ignoreFiles = append(ignoreFiles, ".gitignore", ".git/info/exclude")
	}
	for _, file := range geminiSettingsFiles(home, r.Dir) {
		var settings struct {
			Tools   struct{ Exclude []string }
			Context struct {
				FileFiltering struct{ CustomIgnoreFilePaths []string }
			}
		}
		if err := readSettings(file, &settings); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(settings.Tools.Exclude, isGeminiReadTool) {
			return []Denial{everyFile}, nil
		}
		ignoreFiles = append(ignoreFiles, settings.Context.FileFiltering.CustomIgnoreFilePaths...)
	}
	denials, err := geminiPolicyDenials(home, r)
	if err != nil {
		return nil, err
	}
	workspace := config.Workspace(r.Dir)
	for _, dir := range r.dirs() {
		if !strings.HasPrefix(dir+"/", workspace+"/") { // The main checkout ignores its worktrees.
			continue
		}
		for _, name := range ignoreFiles {
			ignored, err := ignoreRules(dir, name)
			if err != nil {
				return nil, err
			}
			denials = append(denials, ignored...)
		}
	}
	return denials, nil
}

func isGeminiReadTool(name string) bool {
	return name == "*" || strings.Contains(name, "read_file") || strings.Contains(name, "ReadFile")
}

// geminiPolicyDenials counts any policy against reading as one for every file, because a policy
// matches a tool's arguments and not a path.
func geminiPolicyDenials(home string, r Reading) ([]Denial, error) {
	places := append(flagValues(r.args, "--policy", "--admin-policy"), filepath.Join(home, "policies"))
	for _, settings := range geminiSettingsFiles(home, r.Dir) {
		places = append(places, filepath.Join(filepath.Dir(settings), "policies"))
	}
	for _, place := range places {
		files, _ := fs.Glob(os.DirFS(place), "*.toml") // The pattern is well formed.
		if filepath.Ext(place) == ".toml" {
			files = []string{""}
		}
		for _, name := range files {
			var policy struct{ Rule []geminiRule }
			if err := readSettings(filepath.Join(place, name), &policy); err != nil {
				return nil, err
			}
			if slices.ContainsFunc(policy.Rule, geminiRule.stopsReading) {
				return []Denial{everyFile}, nil
			}
		}
	}
	return nil, nil
}

type geminiRule struct {
	ToolName    any // a name, or a list of names
	MCPName     string
	Decision    string
	ArgsPattern string
}

func (r geminiRule) stopsReading() bool {
	if r.ArgsPattern == geminiNotifyPattern() { // This is init's rule, and parley never reads that directory for an agent.
		return false
	}
	names := text.JSON(r.ToolName)
	coversReading := r.ToolName == nil || isGeminiReadTool(names) || strings.Contains(names, `"*"`)
	return r.Decision != "allow" && r.MCPName == "" && coversReading
}

// ignoreRules reads a file in the form of .gitignore, less its exceptions.
func ignoreRules(dir, name string) ([]Denial, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var denials []Denial
	for line := range strings.Lines(strings.TrimPrefix(string(content), text.ByteOrderMark)) {
		line = strings.TrimSpace(line)
		if line != "" && !hasAnyPrefix(line, "#", "!") {
			denials = append(denials, Denial{Pattern: line, Base: dir})
		}
	}
	return denials, nil
}
