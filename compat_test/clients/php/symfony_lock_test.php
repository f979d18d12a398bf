<?php
declare(strict_types=1);

use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\LockInterface;
use Symfony\Component\Lock\Store\RedisStore;

require_once __DIR__ . '/support.php';

foreach (['phpredis' => connectPhpredis(...), 'Predis' => connectPredis(...)] as $name => $connect) {
    $newLock = fn (): LockInterface => (new LockFactory(new RedisStore($connect())))->createLock('job', WINDOW_SECONDS, autoRelease: false);

    test("one holder until expiry, on $name", function () use ($newLock): void {
        [$holder, $rival] = [$newLock(), $newLock()];
        assertSame(true, $holder->acquire(), 'at first');
        advance(WINDOW_SECONDS - 1);
        assertSame(false, $rival->acquire(), 'just before it expires');
        $holder->refresh();
        advance(WINDOW_SECONDS - 1);
        assertSame(false, $rival->acquire(), 'while extended');
        advance(1);
        assertSame(true, $rival->acquire(), 'after it expires');
        $holder->release();
        assertSame(true, $rival->isAcquired(), 'after a stale release');
    });

    test("readers keep a writer out, on $name", function () use ($newLock): void {
        [$first, $second, $writer] = [$newLock(), $newLock(), $newLock()];
        assertSame([true, true], [$first->acquireRead(), $second->acquireRead()], 'two readers');
        $first->release();
        assertSame(false, $writer->acquire(), 'while one reads');
        $second->release();
        assertSame(true, $writer->acquire(), 'when none reads');
        assertSame(false, $first->acquireRead(), 'while one writes');
    });
}
