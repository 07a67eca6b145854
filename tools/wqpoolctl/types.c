// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "device.h"
#include "text.h"

/* Looking these up loads wqpool's own type modules, where they are installed. */
static const char *const stock_types[] = { "nop", "hash" };

static void print_type(const struct wqpool_type_info *type, int name_width)
{
	put_padded(type->name, name_width, stdout);
	put_escaped(type->help, stdout);
	if (type->features & WQPOOL_TYPE_FILE)
		fputs(" [takes a file]", stdout);
	if (type->features & WQPOOL_TYPE_OWN_POOL)
		fputs(" [own pool]", stdout);
	if (type->features & WQPOOL_TYPE_BROKEN)
		printf(" %s[crashed: reload its module]%s", colour(RED), colour(PLAIN));
	putchar('\n');
}

static int types_main(int argc, char **argv)
{
	struct wqpool_type_info type;
	struct device device;
	size_t name_width = 0;
	int err;

	next_option(argc, argv);
	refuse_operands(argc, argv);

	device_open(&device);
	for (size_t i = 0; i < ARRAY_SIZE(stock_types); i++)
		wqpool_lookup(&device.client, stock_types[i], &type);

	for (type.id = 0; !wqpool_next_type(&device.client, &type);)
		name_width = MAX(name_width, strlen(type.name));
	for (type.id = 0; !(err = wqpool_next_type(&device.client, &type));)
		print_type(&type, name_width);

	if (err != -ENOENT)
		die("cannot list the types: %s", strerror(-err));
	if (!name_width)
		complain("no types are loaded; try 'modprobe -a wqpool_basic wqpool_hash'");
	return EXIT_SUCCESS;
}

const struct command types_command = {
	.name = "types",
	.synopsis = "",
	.summary = "List the task types and their arguments",
	.help = "wqpool's own types are loaded first, if their modules are installed.\n",
	.run = types_main,
};
