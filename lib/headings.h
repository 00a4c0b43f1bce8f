/* headings.h - those parts of a system prompt that come from other missions' work. The worker
 * writes them, and an evidence pack withholds a prompt that has one. Stored prompts have these very
 * words, so a new wording is one more to look for. */
#ifndef TP_HEADINGS_H
#define TP_HEADINGS_H

#define HEADING_MEMORY "Long-term memory:\n"
#define HEADING_NOTES "Your own notes from earlier tasks:\n"
#define HEADING_FIGURES "This engine's own figures, now. Quote them exactly:\n"

#endif
