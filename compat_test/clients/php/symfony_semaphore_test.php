<?php
declare(strict_types=1);

use Symfony\Component\Semaphore\SemaphoreFactory;
use Symfony\Component\Semaphore\SemaphoreInterface;
use Symfony\Component\Semaphore\Store\RedisStore;

require_once __DIR__ . '/support.php';

foreach (['phpredis' => connectPhpredis(...), 'Predis' => connectPredis(...)] as $name => $connect) {
    $newSemaphore = fn (int $weight, int $seconds = WINDOW_SECONDS): SemaphoreInterface =>
        (new SemaphoreFactory(new RedisStore($connect())))->createSemaphore('pool', LIMIT, $weight, $seconds, autoRelease: false);

    test("weights add up to the limit, on $name", function () use ($newSemaphore): void {
        $heavy = $newSemaphore(LIMIT - 3);
        $takeOne = fn (): bool => $newSemaphore(1)->acquire();
        assertSame(true, $heavy->acquire(), 'at first');
        assertSame(false, $newSemaphore(4)->acquire(), 'more than is left');
        assertSame(3, granted([$takeOne], 'pool'), 'what is left');
        $heavy->refresh();
        assertSame(true, $heavy->isAcquired(), 'after a refresh');
        $heavy->release();
        assertSame(LIMIT - 3, granted([$takeOne], 'pool'), 'after a release');
    });

    // The library goes by PHP's clock, so this holder's time is up from the start.
    test("an expired holder's weight returns, on $name", function () use ($newSemaphore): void {
        [$lasting, $expired] = [$newSemaphore(1), $newSemaphore(LIMIT - 1, seconds: 0)];
        assertSame([true, true], [$lasting->acquire(), $expired->acquire()], 'at first');
        assertSame(true, $newSemaphore(LIMIT - 1)->acquire(), 'in its place');
        assertSame([true, false], [$lasting->isAcquired(), $expired->isAcquired()], 'who still holds it');
        assertSame(false, $newSemaphore(1)->acquire(), 'when full again');
    });
}
