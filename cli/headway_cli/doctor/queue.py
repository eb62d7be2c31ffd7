"""Whether anyone would carry the jobs out."""

from redis import Redis, RedisError
from rq import Queue, Worker
from rq.serializers import JSONSerializer

from headway.config.settings import Settings
from headway.model.tasks import Lane
from headway_cli.doctor.diagnosis import Diagnosis, failed, ok


def check_queue(settings: Settings) -> Diagnosis:
    if settings.redis_url is None:
        return ok("There is no Redis, so `headway serve` runs the jobs itself.")
    try:
        with Redis.from_url(settings.redis_url.get_secret_value(), socket_connect_timeout=5, socket_timeout=5) as redis:
            places = {lane: _places(redis, f"{settings.redis_prefix}-{lane}") for lane in Lane}
    except (RedisError, ValueError) as error:
        remedy = "Check that Redis is running, and that HEADWAY_REDIS_URL is like redis://HOST:6379/0."
        return failed(f"Redis cannot be used: {error}", remedy)
    if not all(places.values()):
        remedy = "Start `headway runner` with the same HEADWAY_REDIS_URL, database and credentials."
        return failed("Redis answers, but no runner is connected, so no job is carried out.", remedy)
    return ok(f"Redis answers, and its runners can do {places[Lane.REVIEW]} reviews at once.")


def _places(redis: Redis, queue_name: str) -> int:
    """A dead worker stays registered for minutes, but its subscription ends with its connection."""
    keys = Worker.all_keys(queue=Queue(queue_name, connection=redis, serializer=JSONSerializer))
    channels = [f"rq:pubsub:{key.removeprefix(Worker.redis_worker_namespace_prefix)}" for key in keys]
    return sum(bool(listeners) for _, listeners in redis.pubsub_numsub(*channels))
