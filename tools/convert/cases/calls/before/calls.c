// SPDX-License-Identifier: GPL-2.0-only
/* Every call of the table that needs no decision. */
#include <linux/devm-helpers.h>
#include <linux/workqueue.h>

struct card {
	struct workqueue_struct		*wq;
	struct work_struct		reset;
	struct delayed_work		poll;
	struct {
		struct work_struct work;
	} irq;
	bool work_pending;
};

bool card_start(struct card *card, struct work_struct *first, struct delayed_work *later);

#define card_kick(card) schedule_work(&(card)->reset)
#define card_poll_in(card, milliseconds) \
	schedule_delayed_work(&(card)->poll, (card)->work_pending ? 0 : msecs_to_jiffies(milliseconds))

static void card_reset(struct work_struct *work)
{
	struct card *card = from_work(card, work, reset);

	/* queue_work() in a comment stays, as does "flush_work()" in a string. */
	card->work_pending = current_work() == &card->irq.work;
}

static void card_poll(struct work_struct *work)
{
	struct card *card = container_of(work, struct card, poll.work);
	struct delayed_work *poll = to_delayed_work(work);

	queue_delayed_work(card->wq, poll,
			   HZ);
}

static DECLARE_WORK(global_reset, card_reset);
static DECLARE_DELAYED_WORK(global_poll, card_poll);

int card_setup(struct device *dev, struct card *card)
{
	INIT_WORK(&card->reset, card_reset);
	INIT_DELAYED_WORK(&card->poll, card_poll);
	INIT_DEFERRABLE_WORK(&card->poll, card_poll);
	return devm_work_autocancel(dev, &card->irq.work, card_reset) ?:
	       devm_delayed_work_autocancel(dev, &card->poll, card_poll);
}

bool card_start(struct card *card, struct work_struct *first, struct delayed_work *later)
{
	card_kick(card);
	card_poll_in(card, 10);
	queue_work(system_dfl_wq, &global_reset);
	queue_work_on(WORK_CPU_UNBOUND, card->wq, first);
	schedule_delayed_work(&global_poll, 1);
	enable_work(first);
	enable_delayed_work(later);
	if (!card->reset.func || work_pending(first) || delayed_work_pending(&card->poll))
		goto queue_work;
	mod_delayed_work(system_percpu_wq, later, 0);
	return schedule_work(&later->work);
queue_work:
	return queue_work(card->wq, first) && queue_delayed_work(card->wq, later, 2);
}

void card_stop(struct card *card)
{
	if (cancel_work(&card->reset) || cancel_delayed_work(&card->poll))
		flush_work(&card->reset);
	cancel_work_sync(&card->reset);
	cancel_delayed_work_sync(&card->poll);
	disable_work(&card->reset);
	disable_work_sync(&card->reset);
	disable_delayed_work(&card->poll);
	disable_delayed_work_sync(&card->poll);
	flush_delayed_work(&card->poll);
	workqueue_set_max_active(card->wq, 2);
	flush_workqueue(card->wq);
	drain_workqueue(card->wq);
	destroy_workqueue(card->wq);
}

void card_run_once(void)
{
	struct delayed_work later;
	struct work_struct now;

	INIT_WORK_ONSTACK(&now, card_reset);
	INIT_DELAYED_WORK_ONSTACK(&later, card_poll);
	destroy_work_on_stack(&now);
	destroy_delayed_work_on_stack(&later);
}
