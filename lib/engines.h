/* engines.h - optional programs and models, which a command installs; see engines/install.py. */
#ifndef TP_ENGINES_H
#define TP_ENGINES_H

/* In the data folder, with a folder for each engine. Also that of their scripts, in share/. */
#define ENGINES_FOLDER "engines"

/* Followed by an engine's name. */
#define ENGINES_COMMAND "tadpole engines install"

#endif
