/* Timer_A and Timer_B, in the up and continuous modes, comparing. */
#ifndef TIMER_H
#define TIMER_H

#include <stdbool.h>
#include <stdint.h>

enum { TIMER_CHANNELS = 7 };
enum clock_source { PIN_CLOCK, ACLK, SMCLK };

struct timer {
    int channels;
    uint16_t control;
    uint16_t count;
    uint16_t channel_control[TIMER_CHANNELS];
    uint16_t compare[TIMER_CHANNELS];
    uint32_t divider_count;
};

enum clock_source timer_source(const struct timer *timer);
void timer_advance(struct timer *timer, uint64_t clocks);

/* Of its source, until it next asks for an interrupt; INFINITY if it never will. */
double timer_clocks_to_interrupt(const struct timer *timer);

/* `offset` is from the control register. A write returns false if it asks for what is not
 * modelled: capture, counting up and down, a shorter counter or a latched compare. */
uint16_t timer_read(struct timer *timer, int offset);
bool timer_write(struct timer *timer, int offset, uint16_t value);

/* Channel 0 has an interrupt of its own, and its flag clears when that is taken. */
bool timer_take_channel0(struct timer *timer);

/* The other channels and the overflow share one: TAIV's or TBIV's value, or 0. */
uint16_t timer_vector(struct timer *timer, bool clear);

#endif
