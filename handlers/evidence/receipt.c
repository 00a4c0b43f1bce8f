/* receipt.c - a pack's receipt, with its checks and citations; see making.h.
 *
 * Claims and quotes are also judged by what earlier missions read and wrote, and by memory. The
 * verdicts stay, but not the passages and names that they bring from there. */
#include <inttypes.h>

#include "handlers/evidence/making.h"
#include "lib/text.h"
#include "sql/store/expectations.h"
#include "sql/store/flags.h"
#include "sql/store/receipts.h"

#define PASSAGE_WITHHELD "The passage is withheld: it is from memory or an earlier mission."

static bool is_borrowed(const struct making *making, const json_t *passage)
{
    const char *entry = strf("%" PRId64, json_int(passage, "entry"));

    return !text_is(json_str(passage, "mission_id"), json_str(making->mission, "id")) ||
           (json_get(making->withheld_ids, entry) && !text_is(json_str(passage, "kind"), "task"));
}

static void withhold_passage(json_t *citation, const json_t *flags)
{
    EACH (flag, flags)
        if (text_is(json_str(flag, "quote"), json_str(citation, "quote")))
            PUT(flag, "text", strf("The quote “%s” is not verified.", json_str(flag, "quote")));
    PUT(citation, "passage", json_null());
    PUT(citation, "why", PASSAGE_WITHHELD);
}

static void withhold_borrowed(const struct making *making, const json_t *receipt)
{
    bool has_forerunners = json_get(making->mission, "follows") ||
                           json_get(json_get(making->mission, "options"), "retry_of");

    EACH (citation, json_get(receipt, "citations"))
        if (json_get(citation, "passage") && is_borrowed(making, json_get(citation, "passage")))
            withhold_passage(citation, json_get(receipt, "flags"));
    EACH (flag, has_forerunners ? json_get(receipt, "flags") : NULL)
        if (json_get(flag, "path"))
            PUT(flag, "text",
                strf("A result says that %s was saved, but no run wrote it.",
                     json_str(flag, "path")));
}

json_t *making_receipt(const struct making *making)
{
    json_t *receipt = receipt_checked(making->db, making->number, 0);

    PUT(receipt, "checks", checks_of_mission(making->db, making->number, 0, MOST_RECEIPT_ITEMS));
    if (checks_count(making->db, making->number) > MOST_RECEIPT_ITEMS)
        PUSH(json_get(receipt, "gaps"),
             strf("Only the first %d checks are listed. The journal has all.", MOST_RECEIPT_ITEMS));
    if (!making->whole)
        withhold_borrowed(making, receipt);
    return receipt;
}
