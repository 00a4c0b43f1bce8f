/* Targets for what people and models write. */
#include <string.h>

#include "engine-worker/errands/browsed.h"
#include "handlers/front_matter.h"
#include "lib/address.h"
#include "lib/citing.h"
#include "lib/claims.h"
#include "lib/cron.h"
#include "lib/dotenv.h"
#include "lib/glob.h"
#include "lib/json_fast.h"
#include "lib/lesson_lines.h"
#include "lib/mail.h"
#include "lib/mesh.h"
#include "lib/procedure.h"
#include "lib/quotes.h"
#include "lib/redis_address.h"
#include "lib/schema.h"
#include "lib/url.h"
#include "tests/fuzz/target.h"

#define SOME_TIME ((int64_t)1774740000000) /* hours before Europe's clocks go forward */

/* As a file is read; empty if it is binary. */
static const char *decoded(const char *bytes, size_t len)
{
    const char *text = text_or(text_decode(bytes, len), "");

    HOLDS(is_text(text) && !strchr(text, '\r'));
    return text;
}

/* Our reader and writer against jansson's. */
void fuzz_json(const char *bytes, size_t len)
{
    struct error err = {0};
    const json_t *ours = json_fast_read(bytes, len);
    const json_t *theirs = json_loadb(bytes, len, JSON_DECODE_ANY, NULL);

    HOLDS(!ours || json_equal(ours, theirs));
    if (theirs)
        HOLDS(text_is(json_text(theirs), json_dumps(theirs, JSON_DUMP_FLAGS | JSON_COMPACT)));
    check_result(json_parse(bytes, len, &err), &err);
}

/* A zone's name, then an expression. */
void fuzz_cron(const char *bytes, size_t len)
{
    struct error err = {0};
    const struct zone *zone = zone_load(take_line(&bytes, &len), &err);
    const struct cron *cron = zone ? cron_parse(text_repair(bytes, len), zone, &err) : NULL;

    if (!cron) {
        check_refusal(&err);
        return;
    }
    HOLDS(is_text(cron_words(cron)));

    int64_t first = cron_next(cron, SOME_TIME);
    int64_t second = first ? cron_next(cron, first) : 0;
    HOLDS(!first || (first > SOME_TIME && cron_next(cron, first - 1) == first));
    HOLDS(!second || (second > first && cron_latest(cron, first, second) == second &&
                      cron_latest(cron, first, second - 1) == first));
}

void fuzz_procedure(const char *bytes, size_t len)
{
    struct error err = {0};
    const json_t *procedure = procedure_parse(decoded(bytes, len), &err);
    size_t steps = json_array_size(json_get(procedure, "steps"));

    check_result(procedure, &err);
    HOLDS(!procedure || (steps >= 1 && steps <= MOST_PROCEDURE_STEPS));
}

void fuzz_front_matter(const char *bytes, size_t len)
{
    struct error err = {0};
    struct front_matter matter = front_matter_find(decoded(bytes, len));

    if (matter.yaml)
        check_result(front_matter_parse(&matter, &err), &err);
}

void fuzz_dotenv(const char *bytes, size_t len)
{
    struct error err = {0};

    check_result(dotenv_parse(decoded(bytes, len), &err), &err);
}

/* A schema on one line, then a value. */
void fuzz_schema(const char *bytes, size_t len)
{
    struct error err = {0};
    const json_t *schema = json_read(take_line(&bytes, &len));
    const json_t *value = json_parse(bytes, len, &err);

    if (!schema || !value)
        return;
    if (!schema_check(schema, value, &err))
        check_refusal(&err);
    check_result(schema_vet(schema, "/schema", &err) ? schema_faults(schema, value) : NULL, &err);
}

/* A quote on one line, then a model's text. */
void fuzz_answer(const char *bytes, size_t len)
{
    struct error err = {0};
    struct folded quote = quote_fold(take_line(&bytes, &len));
    const char *text = text_repair(bytes, len);
    struct folded source = quote_fold(text);
    struct stretch found = {0};

    if (quote_find(&quote, &source, &found) || quote_nearest(&quote, &source, &found)) {
        HOLDS(found.from <= found.to && found.to <= strlen(text));
        HOLDS(is_text(text_copy(text + found.from, found.to - found.from)));
    }
    check_result(claims_of_saving(text), &err);
    check_result(citations_in(text), &err);
    check_result(lesson_lines_others(text, lesson_lines_ids(text)), &err);
    HOLDS(is_text(lesson_lines_unmarked(text)));
}

/* Any kind of address on one line, then a link or a path that is taken against it. */
void fuzz_address(const char *bytes, size_t len)
{
    struct error err = {0};
    struct redis_address redis;
    const char *address = take_line(&bytes, &len);
    const char *link = text_repair(bytes, len);
    const char *origin = address_origin(address);
    const json_t *recipients = mail_addresses(address, &err);

    check_result(recipients, &err);
    EACH (recipient, recipients)
        HOLDS(!strpbrk(json_string_value(recipient), "\r\n<> "));
    if (!redis_address_parse(address, &redis, &err))
        check_refusal(&err);
    HOLDS(!origin == !address_host(address));
    HOLDS(!origin || text_is(address_host(origin), address_host(address)));
    HOLDS(is_text(url_resolve(address, link)) && is_text(url_resolve(NULL, link)));
    (void)address_looks_local(address);
    (void)address_of_ollama(address);
    (void)mail_server_origin(address);
    (void)mesh_address(address);
    (void)glob_matches(address, link);
}

/* What Avahi heard of other nodes. */
void fuzz_browsed(const char *bytes, size_t len)
{
    const json_t *cards = browsed_nodes(text_repair(bytes, len));

    HOLDS(is_text(json_text(cards)));
    EACH (card, cards) {
        HOLDS(mesh_is_id(json_str(card, "id")) && mesh_is_name(json_str(card, "name")));
        HOLDS(mesh_address(json_str(card, "address")));
    }
}

/* As a pairing code, as a box, and as a note that another node seals. */
void fuzz_mesh(const char *bytes, size_t len)
{
    const char *text = text_repair(bytes, len);
    const struct mesh_self *us = mesh_self_from(strf("%064d", 1));
    const struct mesh_self *them = mesh_self_from(strf("%064d", 2));
    const json_t *code = mesh_code_read(text);
    json_t *note = json_read(text);

    HOLDS(!code ||
          mesh_code_read(mesh_code_write(json_str(code, "key"), json_str(code, "secret"))));
    HOLDS(!mesh_open(us, them->key, LETTER_REQUEST, text));
    HOLDS(!mesh_open(us, text, LETTER_REQUEST, text));
    if (!json_is_object(note))
        return;

    const char *box = mesh_seal(them, us->key, LETTER_REQUEST, note);
    (void)mesh_note_is_genuine(mesh_open(us, them->key, LETTER_REQUEST, box));
    HOLDS(!mesh_open(us, them->key, LETTER_ANSWER, box));
}
