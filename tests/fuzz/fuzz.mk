# The fuzz targets, linked twice: with libFuzzer for "make fuzz", and into the unit test that
# replays their corpus.

# Clang 14 does not define the macro by which lib/arena.c makes overruns visible.
FUZZ_FLAGS = -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=fuzzer-no-link,address,undefined -D__SANITIZE_ADDRESS__ -Wno-unknown-warning-option
FUZZED = $(filter-out %/main.o,$(call objects,tests/fuzz/*.c reader/*.c reader/*/*.c \
	engine-worker/providers/*.c engine-worker/egress/*.c handlers/front_matter.c \
	engine-worker/errands/browsed.c \
	$(patsubst %,fcgi/%.c,input match page reply request upload) \
	$(patsubst %,pulse-relay/%.c,deflate head websocket)))
FUZZED_LIBS = $(call libs,fcgi yaml-0.1 gumbo uchardet libzip expat sqlite3 libcurl libcrypto \
	libpcre2-8 zlib $(IMAGES)) -lcsv -lwslay -lhttp_parser

.PHONY: fuzz fuzz-api

fuzz: $(VENV)/ready ## Fuzz the parsers (options: TARGETS, SECONDS for each)
	@scripts/dependencies.sh fuzz
	@$(MAKE) -s -j$(JOBS) BUILD=build/fuzz CC=clang CFLAGS="$(FUZZ_FLAGS)" build/fuzz/bin/fuzzer
	$(VENV)/bin/python -m tests.fuzz $(SECONDS:%=--seconds %) $(TARGETS)

$(BUILD)/bin/fuzzer: $(BUILD)/obj/tests/fuzz/main.o $(FUZZED) $(LIB) | $(BUILD)/bin
	$(LINK) -fsanitize=fuzzer $(FUZZED_LIBS)
$(BUILD)/unit/test_corpus: $(BUILD)/obj/tests/unit/test_corpus.o $(FUZZED) $(LIB) | $(BUILD)/unit
	$(LINK) $(call libs,cmocka) $(FUZZED_LIBS)

fuzz-api: $(VENV)/ready build/schemathesis/ready ## Run Schemathesis on the API (options: EXAMPLES, ONLY)
	@$(MAKE) -s -j$(JOBS) sanitized
	$(VENV)/bin/python -m tests.fuzz.api $(EXAMPLES:%=--examples %) $(ONLY:%=--only '%')

build/schemathesis/ready: tests/fuzz/api/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@
