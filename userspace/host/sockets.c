// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Asks sock_diag for the buffers of a network namespace's sockets, and adds each to
 * the socket that would have to be closed to free it.
 */
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/claims.h"

#define LISTENING (1U << TCP_LISTEN)
#define ACCEPTABLE (1U << TCP_ESTABLISHED | 1U << TCP_CLOSE_WAIT)
#define ATTRIBUTES_MAX 16
/* The kernel never puts more in one datagram of a dump. */
#define REPLY_BYTES 32768

struct dump {
	struct claims *claims;
	const struct protocol *protocol;
	/* The inodes of listeners: by TCP port, and by each waiting Unix client. */
	struct map by_port, by_client;
	const struct rtattr *attributes[ATTRIBUTES_MAX];
};

struct protocol {
	const char *name;
	void (*add)(struct dump *dump, const void *reply);
	size_t reply_size;
	union {
		struct inet_diag_req_v2 inet;
		struct unix_diag_req local;
		struct netlink_diag_req netlink;
		struct packet_diag_req packet;
	} request;
};

/* A word of an attribute, or 0 if the reply lacks it. */
static uint32_t word(const struct dump *dump, int type, size_t index)
{
	const struct rtattr *attribute = dump->attributes[type];

	if (!attribute || index >= RTA_PAYLOAD(attribute) / sizeof(uint32_t))
		return 0;
	return ((const uint32_t *)RTA_DATA(attribute))[index];
}

static void add_buffers(const struct dump *dump, uint32_t inode, int64_t bytes)
{
	char name[48];

	if (!bytes)
		return;
	snprintf(name, sizeof(name), "%s socket:[%u]", dump->protocol->name,
		 inode);
	claims_add(dump->claims, CLAIM_PART, .kind = HOLDING_SOCKETS,
		   .key = claims_key(KEY_SOCKET, inode, 0), .bytes = bytes,
		   .name = name);
}

static int64_t queued_bytes(const struct dump *dump, int type)
{
	return (int64_t)word(dump, type, SK_MEMINFO_RMEM_ALLOC) +
	       word(dump, type, SK_MEMINFO_WMEM_QUEUED) +
	       word(dump, type, SK_MEMINFO_OPTMEM);
}

/* A connection has no inode until it is accepted. Listeners are dumped first. */
static void add_inet(struct dump *dump, const void *reply)
{
	const struct inet_diag_msg *socket = reply;
	uint32_t inode = socket->idiag_inode;
	uint16_t port = socket->id.idiag_sport;

	if (socket->idiag_state == TCP_LISTEN)
		map_set(&dump->by_port, port, inode);
	else if (!inode && 1U << socket->idiag_state & ACCEPTABLE)
		inode = map_get(&dump->by_port, port);
	add_buffers(dump, inode, queued_bytes(dump, INET_DIAG_SKMEMINFO));
}

static void add_unix_listener(struct dump *dump, const void *reply)
{
	const struct unix_diag_msg *socket = reply;
	const struct rtattr *clients = dump->attributes[UNIX_DIAG_ICONS];

	for (size_t i = 0; clients && i < RTA_PAYLOAD(clients) / 4; i++)
		map_set(&dump->by_client, word(dump, UNIX_DIAG_ICONS, i),
			socket->udiag_ino);
}

/*
 * Data that a Unix socket has sent is charged to it, but waits in the peer's queue, so
 * give it to the peer. Once the sender is closed, only the queue's length is known.
 */
static void add_unix(struct dump *dump, const void *reply)
{
	const struct unix_diag_msg *socket = reply;
	uint32_t peer = word(dump, UNIX_DIAG_PEER, 0);

	add_buffers(dump, peer ?: map_get(&dump->by_client, socket->udiag_ino),
		    word(dump, UNIX_DIAG_MEMINFO, SK_MEMINFO_WMEM_ALLOC));
	if (!peer && socket->udiag_type != SOCK_DGRAM)
		add_buffers(dump, socket->udiag_ino,
			    word(dump, UNIX_DIAG_RQLEN, 0));
}

static void add_netlink(struct dump *dump, const void *reply)
{
	add_buffers(dump, ((const struct netlink_diag_msg *)reply)->ndiag_ino,
		    queued_bytes(dump, NETLINK_DIAG_MEMINFO));
}

static void add_packet(struct dump *dump, const void *reply)
{
	add_buffers(dump, ((const struct packet_diag_msg *)reply)->pdiag_ino,
		    queued_bytes(dump, PACKET_DIAG_MEMINFO));
}

/* clang-format off */
#define INET(name, family, protocol)						\
	{ name, add_inet, sizeof(struct inet_diag_msg),				\
	  { .inet = { family, protocol, 1 << (INET_DIAG_SKMEMINFO - 1),		\
		      .idiag_states = ~(1U << TCP_TIME_WAIT) } } }

static const struct protocol protocols[] = {
	INET("TCP", AF_INET, IPPROTO_TCP),
	INET("TCP", AF_INET6, IPPROTO_TCP),
	INET("UDP", AF_INET, IPPROTO_UDP),
	INET("UDP", AF_INET6, IPPROTO_UDP),
	{ "Unix", add_unix_listener, sizeof(struct unix_diag_msg),
	  { .local = { AF_UNIX, .udiag_states = LISTENING,
		       .udiag_show = UDIAG_SHOW_ICONS } } },
	{ "Unix", add_unix, sizeof(struct unix_diag_msg),
	  { .local = { AF_UNIX, .udiag_states = ~LISTENING,
		       .udiag_show = UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN |
				     UDIAG_SHOW_MEMINFO } } },
	{ "netlink", add_netlink, sizeof(struct netlink_diag_msg),
	  { .netlink = { AF_NETLINK, NDIAG_PROTO_ALL,
			 .ndiag_show = NDIAG_SHOW_MEMINFO } } },
	{ "packet", add_packet, sizeof(struct packet_diag_msg),
	  { .packet = { AF_PACKET, .pdiag_show = PACKET_SHOW_MEMINFO } } },
};

/* clang-format on */

static void add_reply(struct dump *dump, struct nlmsghdr *header)
{
	size_t size = NLMSG_ALIGN(dump->protocol->reply_size);
	struct rtattr *attribute = NLMSG_DATA(header) + size;
	int left = (int)NLMSG_PAYLOAD(header, size);

	memset(dump->attributes, 0, sizeof(dump->attributes));
	for (; RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left)) {
		if (attribute->rta_type < ATTRIBUTES_MAX)
			dump->attributes[attribute->rta_type] = attribute;
	}
	dump->protocol->add(dump, NLMSG_DATA(header));
}

/* A kernel that lacks the protocol, or its diag module, ends the dump with an error. */
static void read_dump(struct dump *dump, int fd)
{
	static struct nlmsghdr reply[REPLY_BYTES / sizeof(struct nlmsghdr)];
	struct {
		struct nlmsghdr header;
		typeof(dump->protocol->request) body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY,
			NLM_F_REQUEST | NLM_F_DUMP },
		      dump->protocol->request };
	ssize_t left;

	if (send(fd, &request, sizeof(request), 0) < 0)
		return;
	while ((left = recv(fd, reply, sizeof(reply), 0)) > 0) {
		for (struct nlmsghdr *header = reply; NLMSG_OK(header, left);
		     header = NLMSG_NEXT(header, left)) {
			if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
				return;
			add_reply(dump, header);
		}
	}
}

int sockets_claim(struct claims *claims)
{
	struct dump dump = { claims };
	int fd, error = claims_enter(claims, "net");

	if (error)
		return error;
	fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (fd < 0)
		return errno;
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		dump.protocol = &protocols[i];
		read_dump(&dump, fd);
	}
	map_clear(&dump.by_port);
	map_clear(&dump.by_client);
	close(fd);
	return 0;
}
