#include "lib/persona.h"

#include "lib/text.h"

const char *persona_introduction(const json_t *who)
{
    return strf("You are %s (id %s), %s.", json_str(who, "name"), json_str(who, "id"),
                text_or(json_str(who, "role"), "an agent"));
}

const char *persona_prompt(const json_t *who, const json_t *slot)
{
    const json_t *primary = json_array_get(json_get(who, "slots"), 0);

    if (json_bool(who, "ephemeral"))
        return persona_paragraph(
            "You were recruited for one task. Do it, and answer with what you found.");
    return persona_paragraph(
        text_or(json_str(slot, "system_prompt"),
                text_or(json_str(primary, "system_prompt"), json_str(who, "description"))));
}

const char *persona_paragraph(const char *text)
{
    return text_blank(text) ? "" : strf("\n\n%s", text);
}

json_t *persona_options(const json_t *slot)
{
    static const char *const sampling[] = {"temperature", "top_p", "top_k", "extra_parameters"};
    json_t *options = json_object();

    for (size_t i = 0; i < COUNT(sampling); i++)
        if (json_get(slot, sampling[i]))
            PUT(options, sampling[i], json_get(slot, sampling[i]));
    return options;
}
