<!-- Settings of the in-process engine. With its own, it spends over 1% of a core on looking for
     work. A write still wakes it at once. -->
<clickhouse>
    <memory_worker_period_ms>2000</memory_worker_period_ms>
    <background_processing_pool_thread_sleep_seconds_if_nothing_to_do>1</background_processing_pool_thread_sleep_seconds_if_nothing_to_do>
    <background_processing_pool_task_sleep_seconds_when_no_work_multiplier>1.5</background_processing_pool_task_sleep_seconds_when_no_work_multiplier>
    <background_processing_pool_task_sleep_seconds_when_no_work_max>30</background_processing_pool_task_sleep_seconds_when_no_work_max>
    <background_streaming_processing_pool_thread_sleep_seconds_if_nothing_to_do>600</background_streaming_processing_pool_thread_sleep_seconds_if_nothing_to_do>
    <merge_tree>
        <!-- No query here gains from column statistics, which each merge would work out. -->
        <auto_statistics_types/>
        <!-- Small parts wait for ten minutes, or until there are enough to be worth a merge. -->
        <merge_selector_small_parts_min_count>12</merge_selector_small_parts_min_count>
    </merge_tree>
</clickhouse>
