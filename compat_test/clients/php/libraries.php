<?php
// Loads the libraries from PHP's include path, and fails if one is missing.
declare(strict_types=1);

require_once 'Predis/autoload.php';
require_once 'Symfony/Component/Lock/autoload.php';
require_once 'Symfony/Component/Semaphore/autoload.php';

if (!extension_loaded('redis')) {
    throw new RuntimeException('the phpredis extension is not loaded');
}
