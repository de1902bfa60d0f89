export CGO_ENABLED := 0

PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unreleased)
FUZZTIME ?= 20s
# What the tests run beside git, tmux and PostgreSQL, as PROGRAM:PACKAGE.
TEST_PROGRAMS := openssl:openssl git-crypt:git-crypt screen:screen ssh:openssh-client /usr/sbin/sshd:openssh-server \
	/usr/sbin/pgbouncer:pgbouncer npm:npm /usr/bin/pip3:python3-pip
SANDBOX_PROGRAMS := bwrap:bubblewrap socat:socat

.PHONY: build install demo programs test test-agents test-matrix race-build test-race cover stress trial fuzz lint bench screens docs dist

build:
	go build -ldflags '-s -w -X github.com/parley/parley/internal/ui/cli.version=$(VERSION)' -o bin/parley ./cmd/parley

install: build
	mkdir -p $(PREFIX)/bin
	install bin/parley $(PREFIX)/bin/parley

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" examples/demo.sh

programs:
	@scripts/need $(TEST_PROGRAMS) $(SANDBOX_PROGRAMS)

test:
	@scripts/need $(TEST_PROGRAMS)
	go test -timeout 20m ./internal/...
	@# With no package named, go test passes on the word of what had to be skipped.
	cd e2e && go test -timeout 40m -install

test-agents:
	@scripts/need $(SANDBOX_PROGRAMS)
	cd e2e/agents && go test -tags agents -timeout 60m

test-matrix:
	@scripts/need $(SANDBOX_PROGRAMS)
	cd e2e/agents && PARLEY_REPEATS=full go test -tags agents -v -timeout 3h -run TestMatrix -every-look

# It only fills Go's build cache for test-race.
race-build:
	CGO_ENABLED=1 go build -race ./cmd/parley ./internal/rig

# The binary under test is built with the race detector too.
test-race:
	cd e2e && CGO_ENABLED=1 PARLEY_RACE=1 go test -race -timeout 20m -run 'Scripts/sqlite/(pane|dispatch|spar|roundtable|hook)|MCP|^TestTop'

# RUN narrows both kinds of test, as go test -run does.
cover:
	@scripts/need $(TEST_PROGRAMS)
	@scripts/cover '$(RUN)'

stress:
	cd e2e && PARLEY_REPEATS=full go test -v -parallel 4 -timeout 60m -run 'TestStress'

# It prints nothing: give a model the command bin/JOB/play.
trial:
	@scripts/need $(SANDBOX_PROGRAMS)
	go build -o bin/trial ./e2e/trial
	bin/trial host $(JOB) bin/$(JOB)

fuzz:
	@for dir in sys/harness sys/screen team/hook work/role work/plan work/gate team/setup work/review work/spar work/roundtable; do \
		for target in $$(go test -list '^Fuzz' ./internal/$$dir | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) ./internal/$$dir || exit; \
		done; \
	done

lint:
	go vet -tags agents ./...
	scripts/linter run
	go run ./cmd/manual | diff -u docs/commands.md -

bench:
	@scripts/need
	@go run ./bench $(PARTS)

screens:
	cd e2e/agents && go test -tags agents -timeout 1h -run TestMatrix -every-look -record-to $(CURDIR)/internal/sys/harness/testdata

docs:
	go run ./cmd/manual >docs/commands.md

dist:
	scripts/dist dist $(VERSION)
