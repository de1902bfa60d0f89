package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

func checkGemini(ctx context.Context, home string, session Session) []Obstacle {
	return append(checkGeminiSettings(home, session), checkGeminiExtension(ctx, session)...)
}

// geminiSettingsFiles returns the settings files that apply in dir, in rising precedence.
func geminiSettingsFiles(home, dir string) []string {
	system := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/GeminiCli/settings.json"
	}
	system = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	files := []string{defaults, filepath.Join(home, "settings.json")}
	if dir != config.Home() { // The file in the home directory belongs to the default account.
		files = append(files, filepath.Join(dir, ".gemini", "settings.json"))
	}
	return append(files, system)
}

func checkGeminiSettings(home string, session Session) (found []Obstacle) {
	turnedOffIn := ""
	for _, file := range geminiSettingsFiles(home, session.Dir) {
		var settings struct {
			HooksConfig struct {
				Enabled  *bool
				Disabled []string
			}
		}
		if err := readSettings(file, &settings); err != nil {
			return []Obstacle{hooksUnknown(err)}
		}
		hooks := settings.HooksConfig
		if hooks.Enabled != nil {
			turnedOffIn = file
			if *hooks.Enabled {
				turnedOffIn = ""
			}
		}
		if slices.ContainsFunc(hooks.Disabled, func(command string) bool { return strings.Contains(command, " hook gemini ") }) {
			found = append(found, hooksOff("hooksConfig.disabled names one of parley's", "take it out of that list in "+file))
		}
	}
	if turnedOffIn != "" {
		found = append(found, hooksOff("hooksConfig.enabled turns them off", "remove hooksConfig.enabled from "+turnedOffIn))
	}
	return found
}

// checkGeminiExtension checks that parley's extension is active. It asks Gemini CLI, because
// an extension can be turned on or off for each directory.
func checkGeminiExtension(ctx context.Context, session Session) []Obstacle {
	choosesExtensions := len(flagValues(session.Args, "--extensions", "-e")) > 0
	namesParley := strings.Contains(strings.Join(session.Args, " "), "parley")
	if choosesExtensions && !namesParley {
		return []Obstacle{hooksOff("--extensions leaves out parley's extension", "add parley to it, in the harness's args in parley's settings")}
	}
	if _, err := exec.LookPath("gemini"); err != nil {
		return nil
	}
	extensions, err := listGeminiExtensions(ctx, session)
	if err != nil {
		return []Obstacle{hooksUnknown(fmt.Errorf("gemini extensions list: %w", err))}
	}
	i := slices.IndexFunc(extensions, func(extension geminiExtension) bool { return extension.Name == "parley" })
	if i < 0 {
		return []Obstacle{hooksOff("Gemini CLI does not load parley's extension", "see why with: gemini extensions list")}
	}
	if !extensions[i].IsActive {
		const fix = "gemini extensions enable parley, with --scope workspace if it is off only here"
		return []Obstacle{hooksOff("parley's extension is disabled in "+session.Dir, fix)}
	}
	return nil
}

type geminiExtension struct {
	Name     string
	IsActive bool
}

func listGeminiExtensions(ctx context.Context, session Session) ([]geminiExtension, error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "gemini", "extensions", "list", "--output-format", "json")
	cmd.Dir = session.Dir
	cmd.Env = session.Env
	cmd.Stdout = &output
	cmd.Stderr = &output // The list may go to either stream, among any warnings.
	if err := proc.Run(cmd); err != nil {
		return nil, fmt.Errorf("%w: %s", err, text.Line(output.String(), 300))
	}
	// A list that is not empty starts with a bracket on a line of its own.
	_, afterBracket, found := strings.Cut("\n"+output.String(), "\n[\n")
	if !found {
		return nil, nil
	}
	var extensions []geminiExtension
	if err := json.NewDecoder(strings.NewReader("[" + afterBracket)).Decode(&extensions); err != nil {
		return nil, err
	}
	return extensions, nil
}
