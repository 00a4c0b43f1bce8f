/* address.h - which addresses are inside the building. Nothing here touches the network. */
#ifndef TP_ADDRESS_H
#define TP_ADDRESS_H

#include <sys/socket.h>

#include "lib/base.h"

/* The host of an http or https URL, without brackets, in scope. NULL for anything else, and for a
 * URL with a password in it, which would be stored and shown in clear. */
char *address_host(const char *url);

/* Its scheme, host and port alone, in scope. NULL where address_host gives NULL. */
char *address_origin(const char *url);

/* Loopback, private (RFC 1918 and unique local), link-local, or the shared range that VPNs use. */
bool address_is_local(const struct sockaddr *address);

/* A guess from the URL alone: a local address, a bare host name, or a name reserved for sites. */
bool address_looks_local(const char *url);

/* OLLAMA_HOST as Ollama reads it ("host", "host:port" or a URL), as a URL in scope. */
char *address_of_ollama(const char *setting);

/* base + path, whatever slashes base ends with, keeping base's query. In scope. */
char *address_join(const char *base, const char *path);

#endif
