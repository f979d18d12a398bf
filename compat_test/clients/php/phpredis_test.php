<?php
declare(strict_types=1);

require_once __DIR__ . '/support.php';

ob_start(); // PHP starts no session after any output

test('CL.THROTTLE', fn () => assertLimits(function (): Closure {
    $client = connectPhpredis();
    return fn (string $key): bool => $client->rawCommand('CL.THROTTLE', $key, LIMIT - 1, LIMIT, WINDOW_SECONDS)[0] === 0;
}));

test('a counter in a transaction', fn () => assertLimits(function (): Closure {
    $client = connectPhpredis();
    return fn (string $key): bool => $client->multi()->set($key, 0, ['nx', 'ex' => WINDOW_SECONDS])->incr($key)->exec()[1] <= LIMIT;
}));

test('a Bloom filter', function (): void {
    $client = connectPhpredis();
    assertSame(true, $client->rawCommand('BF.RESERVE', 'seen', 0.001, 1000));
    assertSame([1, 1, 0], $client->rawCommand('BF.MADD', 'seen', 'a', 'b', 'a'));
    assertSame([1, 0], $client->rawCommand('BF.MEXISTS', 'seen', 'a', 'c'));
    assertSame(false, $client->rawCommand('BF.RESERVE', 'seen', 0.001, 1000));
    assertSame('ERR item exists', rtrim($client->getLastError(), "\0"));
});

test('sessions', function (): void {
    $start = fn (): bool => session_start([
        'save_handler' => 'redis',
        'save_path' => str_replace('redis://', 'tcp://', serverUrl()),
        'gc_maxlifetime' => WINDOW_SECONDS,
    ]);
    $start();
    $_SESSION['user'] = 'ann';
    session_write_close();
    $_SESSION = [];
    $start();
    assertSame(['user' => 'ann'], $_SESSION, 'in the next request');
    session_write_close();
    advance(WINDOW_SECONDS);
    $start();
    assertSame([], $_SESSION, 'after its lifetime');
    session_abort();
});
