<?php
// What the tests share. languages_test.go starts a server with a frozen clock and passes its URL.
declare(strict_types=1);

require_once __DIR__ . '/libraries.php';

const LIMIT = 10;
const WINDOW_SECONDS = 60;

function serverUrl(): string
{
    return $_SERVER['argv'][1] ?? throw new RuntimeException('run this through `go test`, which starts the server');
}

function connectPhpredis(): Redis
{
    $client = new Redis();
    $client->connect(parse_url(serverUrl(), PHP_URL_HOST), parse_url(serverUrl(), PHP_URL_PORT));
    return $client;
}

function connectPredis(): Predis\Client
{
    return new Predis\Client(serverUrl());
}

/** Runs a test on an empty server. A failure is an exception, which ends the program. */
function test(string $name, callable $body): void
{
    connectPhpredis()->flushAll();
    $body();
    echo "ok: $name\n";
}

function assertSame(mixed $want, mixed $got, string $when = 'the result'): void
{
    if ($got !== $want) {
        throw new AssertionError(sprintf('%s: got %s, want %s', $when, var_export($got, true), var_export($want, true)));
    }
}

/** Moves the server's clock. */
function advance(int $seconds): void
{
    assertSame(true, connectPhpredis()->rawCommand('CL.CLOCK', 'ADVANCE', $seconds * 1000), 'moving the clock');
}

/**
 * Has several clients take turns to ask for far more permits than there are, and counts those granted.
 * @param list<callable(string): bool> $attempts
 */
function granted(array $attempts, string $key): int
{
    $granted = 0;
    for ($round = 0; $round < LIMIT; $round++) {
        foreach ($attempts as $attempt) {
            $granted += (int) $attempt($key);
        }
    }
    return $granted;
}

/**
 * Checks a limiter that is full again one window after it was spent.
 * @param callable(): (callable(string): bool) $newAttempt Makes a limiter on a new connection.
 */
function assertLimits(callable $newAttempt): void
{
    $attempts = array_map($newAttempt, range(1, 4));
    assertSame(LIMIT, granted($attempts, 'a'), 'at first');
    assertSame(LIMIT, granted($attempts, 'b'), 'on another key');
    advance(1);
    assertSame(0, granted($attempts, 'a'), 'a moment later');
    advance(WINDOW_SECONDS);
    assertSame(LIMIT, granted($attempts, 'a'), 'a window later');
}
