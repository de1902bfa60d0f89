package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

// cryptBox is a repository with the encrypted file secret, and the worktree of its unit w.
func cryptBox(t *testing.T) (main, worktree *rig.Box) {
	t.Helper()
	rig.Need(t, "git-crypt", "git-crypt")
	b := witnessBox(t)
	b.Write(".gitattributes", "secret* filter=git-crypt diff=git-crypt\n")
	b.Write("secret", "a word\n")
	b.Run("sh", "-c", "git-crypt init && git-crypt export-key ~/key && git add -A && git commit -qm secret")
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "w")
	return b, b.In(".parley/worktrees/w")
}

func TestUnlockingAWorktreeLeavesTheUsersKey(t *testing.T) {
	b, worktree := cryptBox(t)
	const key, copied = ".git/git-crypt/keys/default", ".git/worktrees/w/git-crypt/keys/default"
	before := b.Read(key)
	b.Run("sh", "-c", "git init -q ~/other && cd ~/other && git-crypt init && git-crypt export-key ~/otherkey")
	worktree.Try("git-crypt", "unlock", b.Path("~/otherkey")) // It stores the key, and then fails to decrypt.
	if b.Read(copied) != b.Read("~/otherkey") {
		t.Fatal("git-crypt did not store the other key")
	}
	if b.Read(key) != before {
		t.Fatal("the user's key has changed")
	}
	rig.Contains(t, b.Run("ls", "-l", copied), "-rw-------")
}

func TestAWorktreeStaysEncryptedWhenTheMainCheckoutIsLocked(t *testing.T) {
	b, worktree := cryptBox(t)
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "untouched")
	b.Run("git-crypt", "lock")
	b.Run("touch", ".parley/worktrees/untouched/secret")
	b.Parley("unit", "close", "untouched")

	worktree.Write("secret2", "a second word\n")
	worktree.Parley("commit", "-m", "m", "secret2")
	rig.Contains(t, b.Run("git", "cat-file", "blob", "parley/w:secret2"), "GITCRYPT")
	worktree.Write("secret", "another word\n")
	saved := b.Parley("unit", "close", "--force", "w").Text("saved")
	b.Exits(1, "git", "config", "filter.git-crypt.clean")
	rig.Contains(t, b.Run("git", "cat-file", "blob", saved+":secret"), "GITCRYPT")
	b.Run("git-crypt", "unlock", b.Path("~/key"))
	rig.Contains(t, b.Run("git", "cat-file", "--filters", saved+":secret"), "another word")
}

func TestPlaintextIsNeverSaved(t *testing.T) {
	for name, work := range map[string]string{
		"written with no key":         "git-crypt lock && echo plain >secret",
		"staged with no filter":       "git config --remove-section filter.git-crypt && echo plain >secret && git add secret",
		"with the attributes deleted": "git rm -q .gitattributes && echo plain >secret",
	} {
		t.Run(name, func(t *testing.T) {
			b, worktree := cryptBox(t)
			worktree.Run("sh", "-c", work)
			rig.Contains(t, b.Exits(5, "parley", "unit", "close", "--force", "w").Stderr, "secret would be stored without", "--keep-worktree")
			if refs := b.Run("git", "for-each-ref", "refs/parley"); refs != "" {
				t.Fatalf("it saved %s", refs)
			}
			rig.Contains(t, worktree.Read("secret"), "plain")
		})
	}
}

func TestLockingAWorktreeLeavesTheMainCheckoutEncrypting(t *testing.T) {
	b, worktree := cryptBox(t)
	worktree.Run("git-crypt", "lock")
	rig.Contains(t, worktree.Exits(5, "parley", "commit", "-m", "m", writeFile(worktree, "secret2")).Stderr, "secret2 would be stored without")
	worktree.Run("rm", "secret2")
	b.Parley("commit", "-m", "m", writeFile(b, "secret"))
	rig.Contains(t, b.Run("git", "cat-file", "blob", "HEAD:secret"), "GITCRYPT")

	rig.Contains(t, b.Exits(0, "parley", "unit", "close", "w").Stderr, "has been put back")
	b.Write("secret", "a later word\n")
	b.Run("git", "commit", "-qam", "later")
	rig.Contains(t, b.Run("git", "cat-file", "blob", "HEAD:secret"), "GITCRYPT")
}

func TestALockedWorktreeClosesAfterTheFilterIsBack(t *testing.T) {
	b, worktree := cryptBox(t)
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "x")
	worktree.Run("git-crypt", "lock")
	rig.Contains(t, b.Exits(0, "parley", "unit", "close", "x").Stderr, "has been put back")
	worktree.Run("touch", "-d", "yesterday", "secret")
	b.Parley("unit", "close", "w")
	b.Exits(1, "test", "-e", worktree.Dir)
}
