package gate

import "testing"

func TestWhichRangesAllowAPython(t *testing.T) {
	for required, want := range map[string]bool{
		"": true, ">=3.9": true, ">=3.12": false, ">= 3.9, <3.11": false, ">3.11": true, "<=3.11": false, "<4": true,
		"==3.11.*": true, "==3.12.*": false, ">=3,!=3.11.*": false, "~=3.10": true, "~=3.10.0": false, ">=3.11.0rc1": true,
		"^3.9": true, "^3.12": false, "~3.11": true, "~3.10": false, "~2.7 || ^3.5": true, "*": true, "3.11.7": true,
		"~2.7 | ^3.5": true, "3.11.x": true, "3.12.x": false, ">={0}.{1}": true,
	} {
		if got := allowsPython(required, "3.11.7"); got != want {
			t.Errorf("%q: got %t", required, got)
		}
	}
	if !allowsPython(">=3.11.4", "3.11") || allowsPython(">=3.12", "3.11") {
		t.Error("a version with no third number is misjudged")
	}
}

func TestTheRequiredPythonIsRead(t *testing.T) {
	for _, project := range []tree{
		{"pyproject.toml": "[project]\nrequires-python = \">=3.12\"\n"},
		{"pyproject.toml": "[tool.poetry.dependencies]\npython = '>=3.12'\nflask = {version = '3'}\n"},
		{"setup.cfg": "[options]\npython_requires = >=3.12\n"},
		{"setup.py": "# python_requires='>=2'\nsetup(name='a', python_requires='>=3.12')\n"},
	} {
		if got := requiredPython(project.write(t)); got != ">=3.12" {
			t.Errorf("%v: got %q", project, got)
		}
	}
}
