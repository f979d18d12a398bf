<?php
declare(strict_types=1);

require_once __DIR__ . '/support.php';

test('CL.THROTTLE', fn () => assertLimits(function (): Closure {
    $client = connectPredis();
    return fn (string $key): bool => $client->executeRaw(['CL.THROTTLE', $key, LIMIT - 1, LIMIT, WINDOW_SECONDS])[0] === 0;
}));

test('CL.THROTTLE from a script', fn () => assertLimits(function (): Closure {
    $client = connectPredis();
    $digest = $client->script('LOAD', 'return redis.call("CL.THROTTLE", KEYS[1], unpack(ARGV))');
    return fn (string $key): bool => $client->evalsha($digest, 1, $key, LIMIT - 1, LIMIT, WINDOW_SECONDS)[0] === 0;
}));

test('a Bloom filter', function (): void {
    $client = connectPredis();
    assertSame('OK', $client->executeRaw(['BF.RESERVE', 'seen', 0.001, 1000]));
    assertSame([1, 1, 0], $client->executeRaw(['BF.MADD', 'seen', 'a', 'b', 'a']));
    assertSame([1, 0], $client->executeRaw(['BF.MEXISTS', 'seen', 'a', 'c']));
    assertSame(2, $client->executeRaw(['BF.CARD', 'seen']));
});
