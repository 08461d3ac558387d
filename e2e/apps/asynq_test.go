package apps

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

func TestAsynq(t *testing.T) {
	const plain = 100
	where := asynq.RedisClientOpt{Addr: servertest.Epoll.Start(t).Addr.String(), ReadTimeout: patience}
	client, inspector := asynq.NewClient(where), asynq.NewInspector(where)
	defer client.Close()
	defer inspector.Close()
	enqueue := func(kind, payload string, options ...asynq.Option) (*asynq.TaskInfo, error) {
		return client.Enqueue(asynq.NewTask(kind, []byte(payload)), append(options, asynq.Retention(time.Hour))...)
	}
	must := func(task *asynq.TaskInfo, err error) string {
		require.NoError(t, err)
		return task.ID
	}

	for i := range plain {
		must(enqueue("echo", strconv.Itoa(i)))
	}
	delayed := must(enqueue("echo", "later", asynq.ProcessIn(time.Second)))
	flaky := must(enqueue("fail twice", "at last", asynq.MaxRetry(5)))
	hopeless := must(enqueue("fail twice", "never", asynq.MaxRetry(1)))
	must(enqueue("echo", "once", asynq.Unique(time.Hour)))
	_, err := enqueue("echo", "once", asynq.Unique(time.Hour))
	require.ErrorIs(t, err, asynq.ErrDuplicateTask)

	workers := asynq.NewServer(where, asynq.Config{
		Concurrency: 4, LogLevel: asynq.ErrorLevel, TaskCheckInterval: 4 * glance, DelayedTaskCheckInterval: 4 * glance,
		RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
	})
	require.NoError(t, workers.Start(asynq.HandlerFunc(work)))
	defer workers.Shutdown()

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		queue, err := inspector.GetQueueInfo("default")
		require.NoError(t, err)
		assert.Equal(t, []int{plain + 3, 1, 4}, []int{queue.Completed, queue.Archived, queue.Failed})
		assert.Positive(t, queue.MemoryUsage)
	}, patience, 4*glance)
	for id, want := range map[string]string{delayed: "completed 0 later", flaky: "completed 2 at last", hopeless: "archived 1 "} {
		task, err := inspector.GetTaskInfo("default", id)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprintf("%v %d %s", task.State, task.Retried, task.Result))
	}
}

func work(ctx context.Context, task *asynq.Task) error {
	if tries, _ := asynq.GetRetryCount(ctx); task.Type() == "fail twice" && tries < 2 {
		return errors.New("not yet")
	}
	_, err := task.ResultWriter().Write(task.Payload())
	return err
}
