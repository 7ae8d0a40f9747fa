// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the tagged text of allocator statistics into the model.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/map.h"
#include "kernel/kmem.h"
#include "kernel/loader.h"
#include "kernel/snapshot.h"

#define MIGRATE_TYPES_MAX 16

struct parser {
	struct tagged text;
	struct kmem *kmem;
	/* From the module's id of a site to its index. */
	struct map sites;
};

char *kmem_fetch(void)
{
	FILE *stream = loader_open_report("allocations", NULL);
	char *text = NULL;
	size_t size = 0;

	if (!stream)
		return NULL;
	/* The text holds no NUL, so this reads all of it. */
	if (getdelim(&text, &size, '\0', stream) < 0 || ferror(stream)) {
		log_error("cannot read the statistics: %m");
		free(text);
		text = NULL;
	}
	fclose(stream);
	return text;
}

void kmem_hide_ips(char *text)
{
	char *to = text;

	/* A value never holds a space, so this can only be the field. */
	while (*text) {
		if (!strncmp(text, " ip=", 4))
			text += 1 + strcspn(text + 1, "\n ");
		else
			*to++ = *text++;
	}
	*to = '\0';
}

static const char *text_of(const struct parser *parser, const char *key)
{
	return tagged_text(&parser->text, key) ?: "";
}

static uint64_t number_of(struct parser *parser, const char *key)
{
	return tagged_u64(&parser->text, key);
}

static void parse_header(struct parser *parser)
{
	struct kmem *kmem = parser->kmem;

	kmem->elapsed_ms = number_of(parser, "elapsed_ms");
	kmem->slab.tracked = number_of(parser, "slab");
	kmem->pages.tracked = number_of(parser, "page");
	kmem->has_addresses = number_of(parser, "addresses");
}

static void parse_slab_total(struct parser *parser)
{
	struct kmem_slab *slab = &parser->kmem->slab;

	slab->allocations = number_of(parser, "hits");
	slab->asked_bytes = number_of(parser, "asked");
	slab->given_bytes = number_of(parser, "bytes");
	slab->freed_bytes = number_of(parser, "freed");
	slab->cross_cpu_frees = number_of(parser, "cross_cpu");
	slab->cross_node_allocations = number_of(parser, "cross_node");
}

static void parse_page_total(struct parser *parser)
{
	struct kmem_amount *totals = parser->kmem->pages.totals;
	const char *name = text_of(parser, "name");

	for (int i = 0; i < KMEM_PAGE_TOTALS; i++) {
		if (!strcmp(name, kmem_page_total_names[i])) {
			totals[i].count = number_of(parser, "count");
			totals[i].bytes = number_of(parser, "bytes");
		}
	}
}

static void parse_migrate_type(struct parser *parser)
{
	struct kmem_pages *pages = &parser->kmem->pages;

	if (number_of(parser, "id") != pages->migrate_type_count ||
	    pages->migrate_type_count == MIGRATE_TYPES_MAX)
		tagged_fail(&parser->text, "a migrate type is out of order");
	else
		*ARRAY_APPEND(pages->migrate_types, pages->migrate_type_count) =
			alloc_string(text_of(parser, "name"));
}

static char *caller_name(struct parser *parser)
{
	const char *symbol = text_of(parser, "symbol");

	if (!*symbol)
		return alloc_string("(unknown)");
	return alloc_printf("%s+%#" PRIx64 " [%s%s]", symbol,
			    number_of(parser, "offset"),
			    text_of(parser, "module"),
			    number_of(parser, "unloaded") ? ", unloaded" : "");
}

static struct kmem_site *add_site(struct parser *parser)
{
	struct kmem *kmem = parser->kmem;
	struct kmem_site *site = ARRAY_APPEND(kmem->sites, kmem->site_count);

	map_set(&parser->sites, number_of(parser, "site"),
		kmem->site_count - 1);
	site->caller = caller_name(parser);
	site->ip = number_of(parser, "ip");
	return site;
}

static void add_row(struct parser *parser, struct kmem_table *table,
		    const char *bytes_key, const char *hits_key)
{
	struct kmem_row row = {
		.site = map_get(&parser->sites, number_of(parser, "site")),
		.address = number_of(parser, "at"),
		.bytes = number_of(parser, bytes_key),
		.hits = number_of(parser, hits_key),
		.asked_bytes = number_of(parser, "asked"),
		.cross_cpu_frees = number_of(parser, "cross_cpu"),
	};
	bool is_slab = table == &parser->kmem->slab.callers ||
		       table == &parser->kmem->slab.addresses;

	/* Only a page's site has flags. */
	if (row.site == MAP_NONE ||
	    is_slab != !parser->kmem->sites[row.site].gfp_names)
		tagged_fail(&parser->text, "a row has no site");
	else if (row.hits)
		*ARRAY_APPEND(table->rows, table->count) = row;
}

static void parse_slab(struct parser *parser)
{
	add_site(parser);
	add_row(parser, &parser->kmem->slab.callers, "bytes", "hits");
}

static void parse_object(struct parser *parser)
{
	add_row(parser, &parser->kmem->slab.addresses, "bytes", "hits");
}

static void parse_pages(struct parser *parser)
{
	struct kmem_pages *pages = &parser->kmem->pages;
	struct kmem_site *site = add_site(parser);

	site->order = tagged_u32(&parser->text, "order");
	site->migrate_type = tagged_u32(&parser->text, "migrate_type");
	site->gfp = number_of(parser, "gfp");
	site->gfp_names = alloc_string(text_of(parser, "gfp_names"));
	if (site->order >= KMEM_ORDERS ||
	    site->migrate_type >= pages->migrate_type_count)
		tagged_fail(&parser->text, "no such order or migrate type");
	add_row(parser, &pages->ever.callers, "bytes", "hits");
	add_row(parser, &pages->live.callers, "live_bytes", "live_hits");
}

static void parse_frame(struct parser *parser)
{
	add_row(parser, &parser->kmem->pages.ever.frames, "bytes", "hits");
}

static void parse_live_frame(struct parser *parser)
{
	add_row(parser, &parser->kmem->pages.live.frames, "bytes", "hits");
}

static const struct {
	const char *tag;
	void (*parse)(struct parser *parser);
} records[] = {
	{ "object", parse_object },
	{ "frame", parse_frame },
	{ "live_frame", parse_live_frame },
	{ "slab", parse_slab },
	{ "pages", parse_pages },
	{ "allocations", parse_header },
	{ "slab_total", parse_slab_total },
	{ "page_total", parse_page_total },
	{ "migrate_type", parse_migrate_type },
};

int kmem_parse(const char *text, const char *name, struct kmem *kmem)
{
	struct parser parser = { .kmem = kmem };
	FILE *stream = fmemopen((void *)text, strlen(text), "r");
	int err;

	if (!stream)
		return log_error("cannot read %s: %m", name);
	kmem->profile = profile_new();
	tagged_init(&parser.text, stream, name, true);
	while (tagged_next(&parser.text)) {
		snapshot_parse_loss(&parser.text, kmem->profile);
		for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
			if (tagged_is(&parser.text, records[i].tag)) {
				records[i].parse(&parser);
				break;
			}
		}
	}
	err = tagged_finish(&parser.text);
	fclose(stream);
	map_clear(&parser.sites);
	if (!err)
		kmem_merge_callers(kmem);
	return err;
}
