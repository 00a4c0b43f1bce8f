/* client.h - a connection's life: read its head, seat it in its topics, give it their frames in
 * the form it asked for, and forget it when its wire ends. */
#ifndef TP_CLIENT_H
#define TP_CLIENT_H

#include "lib/bus.h"

/* Borrows the bus. Connections beyond `most` are refused. */
void clients_start(struct bus *bus, size_t most);

/* Takes ownership of a new connection. */
void client_accept(int fd);

/* Repeats all that Redis may have lost, and keeps idle connections open. */
void clients_renew(void);

/* Says goodbye to everyone, and stops the loop once the last has gone. */
void clients_dismiss(void);

/* Closes whoever is left. */
void clients_free(void);

#endif
