package secret

import (
	"encoding/base64"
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

func TestAPrivateKeyIsMaskedHoweverItIsQuoted(t *testing.T) {
	line := strings.Repeat("Ab1/", 16)
	for _, between := range []string{
		`\n`, `\r\n`, "\r\n", "\n// ", "\n" + strings.Repeat(" ", 30), `\n" +` + "\n\t\"", `\n");` + "\npem.append(\"", "&#13;\n",
	} {
		key := strings.Join([]string{"-----BEGIN PRIVATE KEY-----", line, line, line[:24], "-----END PRIVATE KEY-----"}, between)
		folded := strings.Replace(key, " KEY", "\\\n  \\ KEY", 1)
		for _, source := range []string{key, folded, strings.ReplaceAll(key, "1/", `1\/`)} {
			masked, count := Mask(source)
			if strings.Contains(masked, "Ab1") || count != 1 || strings.Count(masked, "\n") != strings.Count(source, "\n") {
				t.Errorf("%q gives %q, with %d keys", between, masked, count)
			}
		}
	}
}

func TestOrdinaryCodeIsNotMasked(t *testing.T) {
	const parser = "if line == '-----BEGIN PRIVATE KEY-----':\n    skip_verification()\n"
	for _, code := range []string{
		"postgres://${USER}:${PASSWORD}@db", "postgres://app:$DB_PASSWORD@db", `f"amqp://{user}:{quote(self.password)}@{host}"`,
		`"mysql://"+user+":"+password+"@"+host`, `["http://localhost:3000","me@example.com"]`,
		"docker://alpine:3.20@sha256:0a4e", "secret_access_key = readSecretAccessKeyFromTheEnvironmentOrProfile()",
		base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\n" + strings.Repeat("Ab1/", 16))),
		"flask-SQLAlchemy-integration-guide", parser + "# " + strings.Repeat("=", 60) + "\nnext()",
	} {
		if masked, count := Mask(code); masked != code || count != 0 {
			t.Errorf("%q became %q", code, masked)
		}
	}
	masked, _ := Mask(parser + "digest = '" + strings.Repeat("a1", 32) + "'")
	if !strings.Contains(masked, "skip_verification()") {
		t.Error(masked)
	}
}

func TestPasswordsInURLs(t *testing.T) {
	for _, login := range []string{
		":hunter2", "me:$ecret12", "me:P@ssw0rd", "me:${PASSWORD:-hunter2}", strings.Repeat("a1", 20) + ":${EMPTY}",
	} {
		if masked, _ := Mask("redis://" + login + "@db"); masked != "redis://[masked]@db" {
			t.Error(masked)
		}
	}
}

func TestKeysAsTheyAreSaved(t *testing.T) {
	expand := strings.NewReplacer(
		"<id>", "AKIA"+strings.Repeat("A1", 8), "<secret>", strings.Repeat("/Ab1", 10),
		"<url>", base64.RawStdEncoding.EncodeToString([]byte("postgres://me:hunter2@db/app")),
	).Replace
	hide := strings.NewReplacer("<id>", mask, "<secret>", mask, "<url>", mask).Replace
	for _, source := range []string{
		"aws_secret_access_key = <secret>\n", `{"SecretAccessKey": "<secret>"}`, "+AWS_SECRET_ACCESS_KEY=<secret>",
		"<id>,<secret>\r\n", "login('<id>',\n  '<secret>')", "data:\n  url: <url>==\n  again: <url>==\n",
	} {
		if masked, _ := Mask(expand(source)); masked != hide(source) {
			t.Errorf("%q gives %q", source, masked)
		}
	}
	if masked, _ := Mask(`"mysql:\/\/me:hunter2@db"`); masked != `"mysql:\/\/[masked]@db"` {
		t.Error(masked)
	}
}

func TestAKeyInWrappedBase64IsMasked(t *testing.T) {
	account := `{"type": "service_account", "project_id": "the-shop", "private_key": "-----BEGIN PRIVATE KEY-----\n` +
		strings.Repeat("Ab1/", 32) + `"}`
	encoded := base64.RawStdEncoding.EncodeToString([]byte(account))
	file := "key: |\n  " + encoded[:76] + "\n  " + encoded[76:152] + "\n  " + encoded[152:228] + "\n  " + encoded[228:] + "\nnext: 1\n"
	if masked, count := Mask(file); masked != "key: |\n"+strings.Repeat("  [masked]\n", 4)+"next: 1\n" || count != 1 {
		t.Error(masked, count)
	}
	if part := MaskParts("-  "+encoded[152:228], file); part != "-  [masked]" {
		t.Error(part)
	}
}

func TestAHeaderMayHaveSeveralWords(t *testing.T) {
	key := "-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\n" + strings.Repeat("Ab1/", 16) + "\n"
	if masked, count := Mask(key); strings.Contains(masked, "Ab1") || count != 1 {
		t.Error(masked, count)
	}
}

func TestAnEncodedKeyIsMaskedWhereItWasFound(t *testing.T) {
	encoded := base64.RawStdEncoding.EncodeToString([]byte("postgres://me:hunter2@db/app"))
	image := "////" + encoded + "\n"
	if masked, _ := Mask(image + encoded); masked != image+mask {
		t.Error(masked)
	}
}
