// SPDX-License-Identifier: GPL-2.0-only
/*
 * A driver that offers one function of its hardware to userspace.
 *
 * The make-believe card XORs a buffer with its key, and has two engines. The
 * module plugs in two cards, whose types are "accel@wqpool_accel.0" and
 * "accel@wqpool_accel.1". Unplug one at any time:
 *
 *	echo wqpool_accel.0 >/sys/bus/platform/drivers/wqpool_accel/unbind
 */
#include <linux/capability.h>
#include <linux/platform_device.h>
#include <linux/wqpool_type.h>

#define ACCEL_ENGINES	2
#define ACCEL_FIRST_KEY	0x5a
#define ACCEL_MAX_MS	10000

struct accel {
	u8 key;
};

static int accel_check(const struct wqpool_call *call)
{
	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;
	if (call->args[0] > ACCEL_MAX_MS)
		return -ERANGE;
	return call->in_len > call->out_size ? -EOVERFLOW : 0;
}

static int accel_run(struct wqpool_call *call)
{
	const struct accel *accel = call->priv;
	const u8 *in = call->in;
	u8 *out = call->out;
	size_t i;
	int err;

	/* Stands for the wait for the card. A cancel or an unplug ends it. */
	err = wqpool_msleep(call->args[0]);
	if (err)
		return err;

	for (i = 0; i < call->in_len; i++)
		out[i] = in[i] ^ accel->key;
	call->out_len = call->in_len;
	return 0;
}

static const struct wqpool_type accel_type = {
	.name = "accel",
	.help = "[MS]: XOR the input with the card's key, taking MS milliseconds",
	.run = accel_run,
	.check = accel_check,
	.nr_args = 1,
	.pool = &(const struct wqpool_config){ .capacity = ACCEL_ENGINES },
};

static int accel_probe(struct platform_device *pdev)
{
	struct accel *accel = devm_kzalloc(&pdev->dev, sizeof(*accel), GFP_KERNEL);

	if (!accel)
		return -ENOMEM;
	accel->key = ACCEL_FIRST_KEY + pdev->id;

	/* Last, so that unbinding stops the requests before it frees what they use. */
	return PTR_ERR_OR_ZERO(devm_wqpool_type_register(&pdev->dev, &accel_type, accel));
}

static struct platform_driver accel_driver = {
	.driver.name = KBUILD_MODNAME,
	.probe = accel_probe,
};

/* With real hardware, the bus finds the cards and the rest is module_platform_driver(). */

static struct platform_device *accel_cards[2];

static void accel_remove_all(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(accel_cards); i++)
		platform_device_unregister(accel_cards[i]);
	platform_driver_unregister(&accel_driver);
}

static int __init accel_init(void)
{
	int i, err = platform_driver_register(&accel_driver);

	if (err)
		return err;

	for (i = 0; i < ARRAY_SIZE(accel_cards) && !err; i++) {
		accel_cards[i] = platform_device_register_simple(KBUILD_MODNAME, i, NULL, 0);
		err = PTR_ERR_OR_ZERO(accel_cards[i]);
	}
	if (err)
		accel_remove_all();
	return err;
}
module_init(accel_init);

static void __exit accel_exit(void)
{
	accel_remove_all();
}
module_exit(accel_exit);

MODULE_DESCRIPTION("wqpool sample: an accelerator with a task type for each card");
MODULE_LICENSE("GPL");
