#include "timer.h"

#include <math.h>

enum { OVERFLOW_FLAG = 0x01, OVERFLOW_ENABLE = 0x02, CLEAR = 0x04, NARROW_OR_GROUPED = 0x7800 };
enum { CHANNEL_FLAG = 0x01, CHANNEL_ENABLE = 0x10, CAPTURE_OR_LATCH = 0x0700 };
enum mode { STOPPED, UP, CONTINUOUS, UP_DOWN };
enum { COUNT_OFFSET = 0x10 };

static enum mode mode_of(const struct timer *timer)
{
    return timer->control >> 4 & 3;
}

static uint32_t divider_of(const struct timer *timer)
{
    return 1 << (timer->control >> 6 & 3);
}

/* Counts in one round, or 0 when the timer stands still. */
static uint32_t period_of(const struct timer *timer)
{
    if (mode_of(timer) == UP && timer->compare[0]) {
        return timer->compare[0] + 1;
    }
    return mode_of(timer) == CONTINUOUS ? 0x10000 : 0;
}

static double counts_to(const struct timer *timer, uint32_t value)
{
    uint32_t period = period_of(timer);
    if (value >= period) {
        return INFINITY;
    }
    uint32_t count = timer->count < period ? timer->count : period - 1;
    return (value + period - count - 1) % period + 1;
}

enum clock_source timer_source(const struct timer *timer)
{
    return (timer->control >> 8 & 3) % 3;
}

void timer_advance(struct timer *timer, uint64_t clocks)
{
    uint32_t period = period_of(timer);
    if (!period) {
        return;
    }
    clocks += timer->divider_count;
    uint64_t counts = clocks / divider_of(timer);
    timer->divider_count = clocks % divider_of(timer);
    if (!counts) {
        return;
    }
    for (int i = 0; i < timer->channels; i++) {
        if (counts_to(timer, timer->compare[i]) <= counts) {
            timer->channel_control[i] |= CHANNEL_FLAG;
        }
    }
    uint64_t to_zero = counts_to(timer, 0);
    if (to_zero <= counts) {
        timer->control |= OVERFLOW_FLAG;
    }
    timer->count = (period - to_zero + counts) % period;
}

double timer_clocks_to_interrupt(const struct timer *timer)
{
    double counts = timer->control & OVERFLOW_ENABLE ? counts_to(timer, 0) : INFINITY;
    for (int i = 0; i < timer->channels; i++) {
        if (timer->channel_control[i] & CHANNEL_ENABLE) {
            counts = fmin(counts, counts_to(timer, timer->compare[i]));
        }
    }
    return counts * divider_of(timer) - timer->divider_count;
}

static uint16_t *register_at(struct timer *timer, int offset)
{
    int index = offset % COUNT_OFFSET / 2;
    if (offset < COUNT_OFFSET) {
        return index ? &timer->channel_control[index - 1] : &timer->control;
    }
    return index ? &timer->compare[index - 1] : &timer->count;
}

uint16_t timer_read(struct timer *timer, int offset)
{
    return *register_at(timer, offset);
}

bool timer_write(struct timer *timer, int offset, uint16_t value)
{
    *register_at(timer, offset) = value;
    if (offset) {
        return offset >= COUNT_OFFSET || !(value & CAPTURE_OR_LATCH);
    }
    if (value & CLEAR) {
        timer->control &= ~CLEAR;
        timer->count = timer->divider_count = 0;
    }
    timer->divider_count %= divider_of(timer);
    return mode_of(timer) != UP_DOWN && !(value & NARROW_OR_GROUPED);
}

static bool take(uint16_t *control, uint16_t enable, uint16_t flag, bool clear)
{
    bool asking = (*control & enable) && (*control & flag);
    if (asking && clear) {
        *control &= ~flag;
    }
    return asking;
}

bool timer_take_channel0(struct timer *timer)
{
    return take(&timer->channel_control[0], CHANNEL_ENABLE, CHANNEL_FLAG, true);
}

uint16_t timer_vector(struct timer *timer, bool clear)
{
    for (int i = 1; i < timer->channels; i++) {
        if (take(&timer->channel_control[i], CHANNEL_ENABLE, CHANNEL_FLAG, clear)) {
            return 2 * i;
        }
    }
    uint16_t overflow = timer->channels == TIMER_CHANNELS ? 14 : 10;
    return take(&timer->control, OVERFLOW_ENABLE, OVERFLOW_FLAG, clear) ? overflow : 0;
}
