//! The rest of what the runtime links against.

use crate::{OK, Status, fail};

macro_rules! functions {
    ($($name:ident)* => $body:expr) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            $body(stringify!($name))
        }
    )*};
}

// These ask for what host memory and threads give anyway.
functions! {
    hsa_init hsa_shut_down hsa_executable_freeze hsa_executable_iterate_symbols
    hsa_memory_register hsa_memory_deregister hsa_amd_memory_unlock hsa_amd_agents_allow_access
    hsa_amd_coherency_set_type hsa_amd_svm_attributes_set hsa_amd_queue_set_priority
    hsa_amd_profiling_async_copy_enable hsa_amd_profiling_set_profiler_enabled
    => |_| OK
}

// No call that anydevice makes leads to these.
functions! {
    hsa_agent_extension_supported hsa_system_extension_supported hsa_amd_queue_cu_set_mask
    hsa_amd_signal_value_pointer hsa_amd_svm_attributes_get
    hsa_executable_agent_global_variable_define
    hsa_amd_interop_map_buffer hsa_amd_interop_unmap_buffer
    hsa_amd_ipc_memory_attach hsa_amd_ipc_memory_create hsa_amd_ipc_memory_detach
    hsa_amd_vmem_export_shareable_handle hsa_amd_vmem_import_shareable_handle
    hsa_amd_vmem_get_access
    hsa_amd_image_create hsa_ext_image_create hsa_ext_image_create_with_layout
    hsa_ext_image_data_get_info hsa_ext_image_destroy hsa_ext_image_export hsa_ext_image_import
    hsa_ext_sampler_create hsa_ext_sampler_destroy
    => |name| fail(format_args!("{name} is not served"))
}
