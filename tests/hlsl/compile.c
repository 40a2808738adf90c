// Compiles the HLSL files that it is given with DXC, as wgpu does on Direct3D 12. It is a Windows
// program, and loads dxcompiler.dll from beside itself.

#include <d3dcommon.h>
#include <stdio.h>
#include <windows.h>

// The little of DXC's interface that it uses, as MinGW has no header for that.
typedef struct {
    const void* text;
    SIZE_T size;
    UINT code_page;
} DxcBuffer;

typedef struct DxcResult {
    const struct {
        void* unknown[2];
        ULONG (*release)(struct DxcResult*);
        HRESULT (*status)(struct DxcResult*, HRESULT*);
        void* code;
        HRESULT (*errors)(struct DxcResult*, ID3DBlob**);
    }* calls;
} DxcResult;

typedef struct DxcCompiler {
    const struct {
        void* unknown[3];
        HRESULT (*compile)(
            struct DxcCompiler*, const DxcBuffer*, const wchar_t**, UINT, void*, const IID*,
            DxcResult**);
    }* calls;
} DxcCompiler;

static const GUID DXC_COMPILER = {
    0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID I_DXC_COMPILER_3 = {
    0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID I_DXC_RESULT = {
    0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

static HRESULT compile(const char* text, size_t size, ID3DBlob** errors) {
    static DxcCompiler* compiler;
    HRESULT (*create)(const GUID*, const GUID*, DxcCompiler**) =
        (void*)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    if (!create) {
        return E_NOINTERFACE;
    }
    HRESULT status = compiler ? S_OK : create(&DXC_COMPILER, &I_DXC_COMPILER_3, &compiler);
    const wchar_t* arguments[] = {
        L"-E", L"main", L"-T", L"cs_6_0", L"-HV", L"2018", L"-no-warnings", L"-Ges"};
    DxcBuffer source = {text, size, CP_UTF8};
    DxcResult* result;
    if (FAILED(status)
        || FAILED(
            status = compiler->calls->compile(
                compiler, &source, arguments, ARRAYSIZE(arguments), NULL, &I_DXC_RESULT,
                &result))) {
        return status;
    }
    result->calls->status(result, &status);
    result->calls->errors(result, errors);
    result->calls->release(result);
    return status;
}

int main(int count, char** arguments) {
    static char text[1 << 22];
    int failures = 0;
    for (int place = 1; place < count; place++) {
        FILE* file = fopen(arguments[place], "rb");
        size_t size = file ? fread(text, 1, sizeof text, file) : 0;
        ID3DBlob* errors = NULL;
        DWORD start = GetTickCount();
        HRESULT status = compile(text, size, &errors);
        printf(
            "%s %s in %lu ms\n", FAILED(status) ? "FAILED" : "compiled", arguments[place],
            GetTickCount() - start);
        if (FAILED(status) && errors) {
            printf("%s", (const char*)errors->lpVtbl->GetBufferPointer(errors));
        }
        failures += FAILED(status);
        fflush(stdout);
        if (file) {
            fclose(file);
        }
    }
    return failures > 0;
}
