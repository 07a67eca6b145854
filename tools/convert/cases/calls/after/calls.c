// SPDX-License-Identifier: GPL-2.0-only
/* Every call of the table that needs no decision. */
#include <linux/devm-helpers.h>
#include <linux/wqpool.h>

struct card {
	struct wqpool			*wq;
	struct wqpool_task		reset;
	struct wqpool_delayed_task	poll;
	struct {
		struct wqpool_task work;
	} irq;
	bool work_pending;
};

bool card_start(struct card *card, struct wqpool_task *first, struct wqpool_delayed_task *later);

#define card_kick(card) wqpool_queue(wqpool_default(), &(card)->reset)
#define card_poll_in(card, milliseconds) \
	wqpool_queue_delayed(wqpool_default(), &(card)->poll, (card)->work_pending ? 0 : msecs_to_jiffies(milliseconds))

static int card_reset(struct wqpool_task *work)
{
	struct card *card = container_of(work, typeof(*card), reset);

	/* queue_work() in a comment stays, as does "flush_work()" in a string. */
	card->work_pending = wqpool_current_task() == &card->irq.work;
	return 0;
}

static int card_poll(struct wqpool_task *work)
{
	struct card *card = container_of(work, struct card, poll.task);
	struct wqpool_delayed_task *poll = to_wqpool_delayed_task(work);

	wqpool_queue_delayed(card->wq, poll,
			     HZ);
	return 0;
}

static DEFINE_WQPOOL_TASK(global_reset, card_reset);
static DEFINE_WQPOOL_DELAYED_TASK(global_poll, card_poll);

int card_setup(struct device *dev, struct card *card)
{
	wqpool_task_init(&card->reset, card_reset);
	wqpool_delayed_init(&card->poll, card_poll);
	wqpool_delayed_init(&card->poll, card_poll);
	return devm_wqpool_task_init(dev, NULL, &card->irq.work, card_reset) ?:
	       devm_wqpool_delayed_init(dev, NULL, &card->poll, card_poll);
}

bool card_start(struct card *card, struct wqpool_task *first, struct wqpool_delayed_task *later)
{
	card_kick(card);
	card_poll_in(card, 10);
	wqpool_queue(wqpool_default(), &global_reset);
	wqpool_queue(card->wq, first);
	wqpool_queue_delayed(wqpool_default(), &global_poll, 1);
	wqpool_enable(first);
	wqpool_enable(&later->task);
	if (!card->reset.fn || wqpool_pending(first) || wqpool_pending(&card->poll.task))
		goto queue_work;
	wqpool_mod_delayed(wqpool_default(), later, 0);
	return wqpool_queue(wqpool_default(), &later->task);
queue_work:
	return wqpool_queue(card->wq, first) && wqpool_queue_delayed(card->wq, later, 2);
}

void card_stop(struct card *card)
{
	if (wqpool_cancel(NULL, &card->reset) || wqpool_cancel_delayed(NULL, &card->poll))
		wqpool_wait(NULL, &card->reset);
	wqpool_cancel_sync(NULL, &card->reset);
	wqpool_cancel_delayed_sync(NULL, &card->poll);
	wqpool_disable(NULL, &card->reset);
	wqpool_disable_sync(NULL, &card->reset);
	wqpool_disable(NULL, &card->poll.task);
	wqpool_disable_sync(NULL, &card->poll.task);
	wqpool_flush_delayed(NULL, &card->poll);
	wqpool_resize(card->wq, 2);
	wqpool_flush(card->wq);
	wqpool_destroy(card->wq);
}

void card_run_once(void)
{
	struct wqpool_delayed_task later;
	struct wqpool_task now;

	wqpool_task_init(&now, card_reset);
	wqpool_delayed_init_onstack(&later, card_poll);
	wqpool_delayed_destroy_onstack(&later);
}
