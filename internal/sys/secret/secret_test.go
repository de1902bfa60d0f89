package secret

import (
	"strings"
	"testing"
)

func TestSecrets(t *testing.T) {
	for name, want := range map[string]bool{
		".env": true, "a/.env.local": true, "prod.env": true, "tls/server.KEY": true, ".aws/config": true, "secrets.yaml": true,
		"id_ed25519": true, "secrets/prod.yaml": true,
		"secrets.prod.yaml": true, "prod.env.local": true, "client_secret_1.json": true, "a.tfvars.json": true,
		".dev.vars": true, "AuthKey.p8": true, "server.key.bak": true, ".secrets": true, "a.tfstate.1": true, "id_rsa.work": true,
		"id_encoder.go": false, "secrets/store.go": false, "map.key.ts": false, "env.json": false,
		".env.example": false, "secret.go": false, "key.go": false, "id_rsa.pub": false, "environment.ts": false,
	} {
		if IsSuggestedByName(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
	masked, n := Mask("a sk-" + strings.Repeat("A1", 20) + " postgres://me:pass@db task-runner-v2-for-the-nightly-builds")
	if masked != "a [masked] postgres://[masked]@db task-runner-v2-for-the-nightly-builds" || n != 2 {
		t.Error(masked, n)
	}
}

func TestOnlyTheKeyOfAPEMBlockIsMasked(t *testing.T) {
	const header = "-----BEGIN RSA PRIVATE KEY-----"
	const after = "\n| the rest of the diff"
	key := strings.Repeat("\n| +"+strings.Repeat("Ab1/", 16), 3) + "\n| +Ab1=\n| +-----END RSA PRIVATE KEY-----"
	for _, prompt := range []string{header + after, header + key + after} {
		if masked, _ := Mask(prompt); !strings.HasSuffix(masked, after) || strings.Contains(masked, "Ab1") {
			t.Error(masked)
		}
	}
}

func TestMaskingKeepsLineNumbers(t *testing.T) {
	line := strings.Repeat("Ab1/", 16) + "\n"
	file := "-----BEGIN PRIVATE KEY-----\n" + line + line + "Ab1=\n-----END PRIVATE KEY-----\nafter\n"
	masked, count := Mask(file)
	if strings.Count(masked, "\n") != strings.Count(file, "\n") || strings.Contains(masked, "Ab1") || count != 1 {
		t.Error(masked, count)
	}
	if part := MaskParts("-"+line, file); part != "-[masked]\n" {
		t.Error(part)
	}
}
