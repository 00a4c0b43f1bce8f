# Tadpole OS. "make help" lists the targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
JOBS ?= $(shell nproc)

# Expanded only when used, since "make run" may have yet to install pkg-config.
MSGPACK = $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
COMMON = jansson libsodium $(MSGPACK) hiredis libevent_core
IMAGES = libjpeg libpng libwebp libwebpdemux libexif
libs = $(shell pkg-config --libs $(1))
archive = $(wildcard $(shell pkg-config --variable=libdir $(1) 2>/dev/null)/$(2).a)
# Loading all of libcrypto for two hash functions would cost each server half a megabyte.
HASHES = $(or $(call archive,libcrypto,libcrypto),$(call libs,libcrypto))
# Debian's shared SQLite calls its own functions indirectly, which costs the keeper a tenth of its
# time. The reader runs models' SQL, so it keeps the shared one, which the system updates.
STORE_SQLITE = $(if $(call archive,sqlite3,libsqlite3),$(call archive,sqlite3,libsqlite3) $(call libs,--static sqlite3),$(call libs,sqlite3))
LINKED_IN := $(strip $(call archive,sqlite3,libsqlite3) $(call archive,libcrypto,libcrypto))
INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(COMMON) libcrypto libseccomp sqlite3 libcurl fcgi yaml-0.1 $(IMAGES)))

LANGUAGE = -std=gnu17 -D_GNU_SOURCE -I. $(INCLUDES)
# Warnings are errors in the checks, but a newer compiler's must not stop a user's build.
test sanitized: export WERROR = -Werror
WARNINGS = -Wall -Wextra $(WERROR) -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers -Wno-format-truncation
SANITIZE = -Og -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,-z,relro,-z,now -pthread -o $@ $(filter-out relink,$^) \
	$(call libs,$(COMMON)) -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
PROGRAMS = $(addprefix $(BUILD)/bin/tadpole,-fcgi -keeper -worker -relay -reader -warden -supervisor) $(BUILD)/bin/tadpole
UNITS = $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
SHARED = defaults nginx engines docs
WEB = web/dist/index.html
C_FOLDERS = lib sql fcgi handlers keeper engine-worker warden pulse-relay reader cli supervisor tests/unit tests/fuzz tests/bench
C_FILES = $(shell find $(wildcard $(C_FOLDERS)) -name '*.[ch]')
VENV = build/venv
SERVERS = tests/servers/node_modules/.ready
PYTEST = $(VENV)/bin/pytest
SUITES = tests/system tests/scripts tests/browser
# The tests import little of what is installed. Python compiles that then, and keeps the result.
test: export PIP_FLAGS = --no-compile
unexport PYTHONDONTWRITEBYTECODE
# These save the compiler and the analyser about a tenth of their time.
HUGE_PAGES = GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864
# It gives way to the tests that run beside it.
TIDY = $(HUGE_PAGES) nice -n 19 clang-tidy
# The states that the analyser may explore in each function. This is its own default.
TIDY_STATES = 225000

.PHONY: all help run demo install uninstall deb test units sanitized lint lint-web format test-long test-live bench chaos soak clean
.PHONY: verify runnable relink
.PHONY: test-programs system-packages early-node-packages early-python-packages suites lint-style
.SECONDARY:

all: $(PROGRAMS) $(addprefix $(BUILD)/share/tadpole/,$(SHARED)) $(WEB) ## Build the programs and the dashboard
	@[ $(BUILD)/share/tadpole/web -ef web/dist ] || ln -sfnr web/dist $(BUILD)/share/tadpole/web

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile $(wildcard tests/fuzz/fuzz.mk) | expand -t 12

run: runnable ## Install what is missing, build, and start the engine
	@exec scripts/run.sh $(ARGS)

demo: runnable ## Run the showcase mission on the sample documents
	@exec scripts/demo.sh

# The build itself prints nothing, and would look like a hang.
runnable:
	@scripts/dependencies.sh run
	@$(MAKE) -sq $(PROGRAMS) || echo "Building Tadpole OS. The first time, this takes a few minutes." >&2
	@$(MAKE) -s -j$(JOBS) all

MANUAL = man/man1/tadpole.1
BASH_COMPLETION = bash-completion/completions/tadpole
ZSH_COMPLETION = zsh/site-functions/_tadpole
FISH_COMPLETION = fish/vendor_completions.d/tadpole.fish
install_printed = install -D -m 644 /dev/null "$(DESTDIR)$(PREFIX)/share/$(2)" && \
	$(BUILD)/bin/tadpole $(1) >"$(DESTDIR)$(PREFIX)/share/$(2)"

install: all ## Install under DESTDIR and PREFIX
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share/tadpole"
	install -m 755 $(PROGRAMS) "$(DESTDIR)$(PREFIX)/bin"
	cp -R $(SHARED) "$(DESTDIR)$(PREFIX)/share/tadpole"
	cp scripts/verify-evidence.py "$(DESTDIR)$(PREFIX)/share/tadpole"
	rm -rf "$(DESTDIR)$(PREFIX)/share/tadpole/web"
	cp -R web/dist "$(DESTDIR)$(PREFIX)/share/tadpole/web"
	chmod -R u=rwX,go=rX "$(DESTDIR)$(PREFIX)/share/tadpole"
	$(call install_printed,manual,$(MANUAL))
	$(call install_printed,completion bash,$(BASH_COMPLETION))
	$(call install_printed,completion zsh,$(ZSH_COMPLETION))
	$(call install_printed,completion fish,$(FISH_COMPLETION))

uninstall: ## Remove what "make install" put there
	for program in $(notdir $(PROGRAMS)); do rm -f "$(DESTDIR)$(PREFIX)/bin/$$program"; done
	rm -rf "$(DESTDIR)$(PREFIX)/share/tadpole"
	for file in $(MANUAL) $(BASH_COMPLETION) $(ZSH_COMPLETION) $(FISH_COMPLETION); do \
		rm -f "$(DESTDIR)$(PREFIX)/share/$$file"; done

deb: ## Build a Debian package, in build/ or DEB_FOLDER
	@scripts/dependencies.sh run
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
		$(MAKE) -s -j$(JOBS) install DESTDIR="$$stage" PREFIX=/usr && \
		scripts/build-deb.sh "$$stage" "$(or $(DEB_FOLDER),$(BUILD))"

test: ## Install what is missing, then run the linters and the tests
	@$(MAKE) -s -j$$(($(JOBS) + 1)) early-python-packages test-programs
	@$(MAKE) -s -j$$(($(JOBS) + 1)) suites lint TIDY_STATES=10000

test-programs: system-packages early-node-packages
	@scripts/node-packages.sh test
	@$(MAKE) all sanitized $(SERVERS)

system-packages:
	@scripts/dependencies.sh test

# Tried while the system's packages arrive. Node or Python may be among those, so a failure here
# says nothing: "make test" asks again, and reports it then.
early-node-packages:
	@scripts/node-packages.sh test >/dev/null 2>&1 || true
early-python-packages:
	@$(MAKE) $(VENV)/ready >/dev/null 2>&1 || true

# Two workers for each core, since tests spend much of their time waiting.
suites: $(VENV)/ready
	@for unit in build/asan/unit/test_*; do $$unit || exit; done
	$(PYTEST) -n $$((2 * $(JOBS))) --dist loadfile --no-loadscope-reorder -m 'not extended' $(SUITES)

units: $(UNITS)

sanitized: $(WEB)
	@$(MAKE) BUILD=build/asan CFLAGS="$(SANITIZE)" all units

lint: lint-style lint-web $(patsubst %,build/tidy/$(TIDY_STATES)/%.ok,$(filter %.c,$(C_FILES))) ## Run the linters

lint-style: $(VENV)/ready
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x .ci/run scripts/*.sh web/build.sh $(addprefix deploy/debian/,apply-site postinst prerm postrm)
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/ruff format --quiet --diff

# After the bundle, so that its packages are not replaced while it is being built.
lint-web: $(WEB)
	@scripts/node-packages.sh test
	cd web && npm run --silent check

format: $(VENV)/ready ## Format the C, Python and TypeScript
	@scripts/node-packages.sh test
	cd web && npm run --silent format
	clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format --quiet

test-long: ## Run the tests that are too slow for "make test"
	@$(MAKE) -s -j$(JOBS) test-programs $(VENV)/ready
	$(PYTEST) tests/long
	$(PYTEST) -n $$((2 * $(JOBS))) --dist loadfile tests/browser

test-live: all $(VENV)/ready ## Run missions and speech against real models
	$(PYTEST) -s tests/live

# What only some benchmarks need is not installed for the others.
for_benches = $(if $(filter $(1),$(or $(ONLY),$(1))),$(2))

bench: ## Measure speed (option: ONLY, the names of some benchmarks)
	@scripts/dependencies.sh bench
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/bench/model $(BUILD)/bench/searcher $(VENV)/ready \
		$(call for_benches,turns,build/peers/ready) \
		$(call for_benches,recall search search-million stalls,build/retrieval/ready)
	$(VENV)/bin/python -m tests.bench $(ONLY)

chaos: all $(VENV)/ready ## Use every feature under random crashes (options: SEED, MISSIONS)
	$(VENV)/bin/python -m tests.chaos $(SEED:%=--seed %) $(MISSIONS:%=--missions %)

soak: all $(VENV)/ready ## Check that nothing grows under steady mixed work (options: MINUTES, SEED)
	$(VENV)/bin/python -m tests.soak $(SEED:%=--seed %) $(MINUTES:%=--minutes %)

verify: ## Run every check before a release, with a line for each (option: CHECKS)
	@scripts/verify.sh $(CHECKS)

clean: ## Delete everything built
	rm -rf build web/dist web/node_modules $(dir $(SERVERS))

# The link lines keep the design honest: only the worker and the command line get libcurl, only
# the reader parses documents, and neither the worker nor the relay gets SQLite. The reader has it
# for query_table, but not the store.
LIB = $(BUILD)/libtadpole.a
STORE = $(BUILD)/libstore.a
WORKER = $(BUILD)/libworker.a
SUPERVISING = $(filter-out %/main.o,$(call objects,supervisor/*.c))

$(LIB): $(call objects,lib/*.c)
$(STORE): $(call objects,sql/*.c sql/store/*.c)
$(WORKER): $(call objects,engine-worker/*/*.c)
$(LIB) $(STORE) $(WORKER):
	@rm -f $@
	$(AR) rcs $@ $^

# An updated package's files keep the date of its build, so only their change times show it.
is_outdated = $(and $(wildcard $(1)),$(LINKED_IN),$(shell find $(LINKED_IN) -cnewer $(1)))
$(foreach program,$(PROGRAMS),$(if $(call is_outdated,$(program)),$(program))): relink

$(BUILD)/bin/tadpole-fcgi: $(call objects,fcgi/*.c handlers/*.c handlers/*/*.c) $(STORE) $(LIB) | $(BUILD)/bin
	$(LINK) $(STORE_SQLITE) $(call libs,fcgi yaml-0.1 libpcre2-8) $(HASHES)
$(BUILD)/bin/tadpole-keeper: $(call objects,keeper/*.c) $(STORE) $(LIB) | $(BUILD)/bin
	$(LINK) $(STORE_SQLITE) $(HASHES)
$(BUILD)/bin/tadpole-worker: $(call objects,engine-worker/*.c) $(WORKER) $(LIB) | $(BUILD)/bin
	$(LINK) $(call libs,libcurl libcrypto libpcre2-8) -lwslay
$(BUILD)/bin/tadpole-warden: $(call objects,warden/*.c) $(LIB) | $(BUILD)/bin
	$(LINK) $(call libs,libseccomp) $(HASHES)
$(BUILD)/bin/tadpole-relay: $(call objects,pulse-relay/*.c) $(LIB) | $(BUILD)/bin
	$(LINK) $(call libs,zlib) -lwslay -lhttp_parser $(HASHES)
$(BUILD)/bin/tadpole-reader: $(call objects,reader/*.c reader/*/*.c) $(LIB) | $(BUILD)/bin
	$(LINK) $(call libs,gumbo uchardet libzip expat sqlite3 libpcre2-8 $(IMAGES)) -lcsv $(HASHES)
$(BUILD)/bin/tadpole: $(call objects,cli/*.c) $(SUPERVISING) $(STORE) $(LIB) | $(BUILD)/bin
	$(LINK) $(call libs,sqlite3 libcurl libcrypto zlib)
$(BUILD)/bin/tadpole-supervisor: $(call objects,supervisor/*.c) $(LIB) | $(BUILD)/bin
	$(LINK) $(HASHES)
$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(WORKER) $(STORE) $(LIB) | $(BUILD)/unit
	$(LINK) $(call libs,cmocka sqlite3 libcurl libcrypto libpcre2-8) -lwslay

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(STORE) $(LIB) | $(BUILD)/bench
	$(LINK) $(STORE_SQLITE) $(HASHES)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(HUGE_PAGES) $(CC) $(LANGUAGE) $(WARNINGS) -fstack-protector-strong -fno-plt $(CPPFLAGS) $(CFLAGS) \
		-pipe -MMD -MP -c -o $@ $<

$(BUILD)/obj/sql/migrate.o: $(wildcard sql/migrations/*.sql)

$(BUILD)/bin $(BUILD)/unit $(BUILD)/bench:
	@mkdir -p $@

# The dashboard holds the manual too. Folders are listed so that a deleted file is noticed.
$(WEB): $(shell find web/src web/public docs) $(addprefix web/,build.sh package-lock.json tsconfig.json)
	@scripts/node-packages.sh run
	sh web/build.sh

# The programs look for their data in ../share/tadpole, installed or not.
$(BUILD)/share/tadpole/%:
	@mkdir -p $(@D)
	ln -sfnr $* $@

# One file for each process: given several, clang-tidy 14's analyser reports falsely, and at random.
build/tidy/$(TIDY_STATES)/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@$(TIDY) --quiet $< -- $(LANGUAGE) -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STATES) \
		>$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

$(VENV)/ready: tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet $(PIP_FLAGS) -r $<
	@touch $@

# The official MCP servers, which the tests give to agents.
$(SERVERS): tests/servers/package-lock.json
	cd $(<D) && npm ci --ignore-scripts --no-update-notifier --loglevel=error >/dev/null
	@touch $@

# What "make bench" compares with, and its embedder. Their pins would clash with the tests' own.
build/peers/ready build/retrieval/ready: build/%/ready: tests/bench/%/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

build/scanners/ready: tests/verify/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

# A container's image is built without tests/.
-include tests/fuzz/fuzz.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
